package io.jfscsi.core.volume;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates a volume, or brings an existing one in line with the options. Safe to repeat and to race.
 */
public final class Formatter {
  private static final Logger LOG = LoggerFactory.getLogger(Formatter.class);
  public static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9-]{1,61}[a-z0-9]");
  private static final List<String> LAYOUT =
      List.of("Name", "BlockSize", "Compression", "Shards", "HashPrefix");
  private static final int MOST_ATTEMPTS = 5;

  /** The setting as it is stored, and whether this call made the volume. */
  public record Result(Setting setting, boolean created) {}

  private final Engine engine;
  private final String name;
  private final FormatOptions options;
  private final StoreOptions storeOptions;

  private Formatter(Engine engine, String name, FormatOptions options, StoreOptions storeOptions) {
    this.engine = engine;
    this.name = name;
    this.options = options;
    this.storeOptions = storeOptions;
  }

  /**
   * The store is tried only for a new volume, or when its address or keys change; otherwise this
   * costs two reads. EEXIST means that the database or the bucket holds something else.
   */
  public static Result format(
      Engine engine, String name, FormatOptions options, StoreOptions storeOptions)
      throws FsException {
    return new Formatter(engine, name.strip(), options, storeOptions).run();
  }

  /** Finds what is wrong with a name or with options, and contacts no server. */
  public static void validate(String name, FormatOptions options) throws FsException {
    if (!NAME.matcher(name.strip()).matches()) {
      throw new FsException(
          Errno.EINVAL,
          "a volume's name has 3 to 63 lower-case letters, digits and inner hyphens, unlike '"
              + Redaction.clean(name)
              + "'");
    }
    options.applyTo(Setting.empty());
    options.cipher();
  }

  private Result run() throws FsException {
    validate(name, options);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      if (engine.get(Settings.KEY) != null) {
        return new Result(Settings.update(engine, this::updated), false);
      }
      try {
        Setting created = create();
        if (created != null) {
          return new Result(created, true);
        }
      } catch (FsException e) {
        // What was in the way may be the work of a client that has just formatted this volume.
        if (e.errno() != Errno.EEXIST || engine.get(Settings.KEY) == null) {
          throw e;
        }
      }
    }
    throw new FsException(Errno.EAGAIN, engine.address() + " keeps changing");
  }

  /** Null if another client was first. */
  private @Nullable Setting create() throws FsException {
    if (!engine.isEmpty()) {
      throw new FsException(
          Errno.EEXIST,
          engine.address() + " holds other data and no volume: use an empty database");
    }
    if (options.lacksBucket()) {
      throw new FsException(
          Errno.EINVAL, engine.address() + " is not formatted, and the Secret names no bucket");
    }
    Setting plain = options.applyTo(defaults());
    try (ObjectStore store = ObjectStores.open(plain, storeOptions.failingFast())) {
      boolean checked = !StoreCheck.isSkipped(storeOptions);
      if (checked) {
        StoreCheck.probeNew(store);
        if (StoreCheck.holdsObjects(store)) {
          throw new FsException(
              Errno.EEXIST,
              "%s already holds objects, but %s has no volume: restore its metadata with 'jfs load', or choose another name"
                  .formatted(store.address(), engine.address()));
        }
      }
      engine.prepare();
      Setting sealed = Secrets.seal(plain);
      Write root =
          new Write.Put<>(
              new Key.Inode(Inodes.ROOT),
              Attr.of(FileType.DIRECTORY, 0777, Inodes.ROOT, Time.now()));
      // A commit whose reply was lost comes back as a conflict with itself.
      if (!Settings.replace(engine, null, sealed, List.of(root))
          && !sealed.toJson().equals(engine.get(Settings.KEY))) {
        return null;
      }
      if (checked) {
        mark(store, plain);
      }
      return sealed;
    }
  }

  /** Comes last, because a marker without a volume would stand in the way of the next attempt. */
  private static void mark(ObjectStore store, Setting setting) {
    try {
      store.put(StoreCheck.MARKER, setting.uuid().getBytes(UTF_8));
    } catch (FsException e) {
      LOG.warn("{} works, but its marker object is missing: {}", setting, e.getMessage());
    }
  }

  private Setting defaults() throws FsException {
    Map<String, String> variables = storeOptions.environment();
    String home = variables.getOrDefault("HOME", System.getProperty("user.home"));
    var tiers = new JsonObject();
    tiers.add("0", SettingOptions.newTier(0, ""));
    Setting base =
        Setting.empty()
            .with(json -> {
              json.addProperty("Name", name);
              json.addProperty("UUID", UUID.randomUUID().toString());
            });
    boolean local =
        options.changeable.storage == null
            || options.changeable.storage.strip().equalsIgnoreCase("file");
    String directory =
        System.getProperty("user.name").equals("root") ? "/var/jfs/" : home + "/.juicefs/local/";
    return new SettingEdit(base)
        .text("Storage", "file")
        .text("Bucket", local ? directory : null)
        .text(
            "AccessKey",
            Objects.requireNonNullElse(
                options.changeable.accessKey, variables.getOrDefault("ACCESS_KEY", "")))
        .text("SecretKey", variables.get("SECRET_KEY"))
        .text("SessionToken", variables.get("SESSION_TOKEN"))
        .number("BlockSize", 4096)
        .text("Compression", "none")
        .text("EncryptKey", options.key())
        .text("EncryptAlgo", options.cipher())
        .number("TrashDays", 1)
        .number("MetaVersion", 1)
        .text("MinClientVersion", "1.1.0-A")
        .flag("DirStats", true)
        .setting()
        .with(json -> json.add("Tiers", tiers));
  }

  private Setting updated(Setting before) throws FsException {
    if (!before.name().equals(name) && !options.force) {
      throw new FsException(
          Errno.EEXIST, "%s holds %s, not %s".formatted(engine.address(), before, name));
    }
    if (options.noUpdate) {
      return before;
    }
    if (before.text("EncryptKey").isEmpty() && !options.key().isEmpty()) {
      throw new FsException(Errno.EINVAL, before + " is not encrypted, and cannot become so");
    }
    Setting after = new SettingEdit(options.applyTo(before)).text("Name", name).setting();
    for (String field : LAYOUT) {
      if (!before.text(field).equals(after.text(field))
          && (!options.force || StoreCheck.hasHeldData(engine))) {
        String stored = before.text(field).isEmpty() ? "unset" : before.text(field);
        throw new FsException(
            Errno.EINVAL,
            "the %s of %s is %s and cannot become %s: stored data depends on it"
                .formatted(field, before, stored, after.text(field)));
      }
    }
    StoreCheck.verifyChange(engine, before, after, storeOptions);
    return after;
  }
}
