package io.jfscsi.core.maintenance;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.volume.Secrets;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongConsumer;

/**
 * Writes a volume's metadata as JuiceFS's JSON. It is no snapshot: what clients change meanwhile
 * may or may not be in it.
 */
public final class Dump {
  /**
   * @param root the stored inode of the directory that becomes the dump's root
   * @param keepSecrets whether the store's credentials stay in the setting
   */
  public record Options(long root, boolean keepSecrets, boolean skipTrash, int threads) {
    public static final Options DEFAULTS = new Options(Inodes.ROOT, false, false, 4);
  }

  private final Engine engine;
  private final Options options;

  public Dump(Engine engine, Options options) {
    this.engine = engine;
    this.options = options;
  }

  /** Returns the number of entries written. The stream stays open. */
  public long writeTo(OutputStream out, LongConsumer progress) throws FsException, IOException {
    var witness = ScanWitness.before(engine);
    Setting setting = witness.setting();
    var text = new DumpOutput(out);
    try (var walk = new OrderedWalk(engine, options.threads(), true)) {
      Setting shown = options.keepSecrets() ? setting : Secrets.withoutCredentials(setting);
      text.add("{").member(1, "Setting").add(shown.toJson().replace("\n", "\n  "));
      text.member(1, "Counters").add(counters(setting).toString());
      writeSustained(text);
      writeDeletedFiles(text);
      writeQuotas(text, "Quotas", QuotaId.Kind.DIRECTORY);
      boolean whole = options.root() == Inodes.ROOT;
      if (whole) {
        writeQuotas(text, "UserQuotas", QuotaId.Kind.USER);
        writeQuotas(text, "GroupQuotas", QuotaId.Kind.GROUP);
      }
      var tree = new DumpTreeWriter(engine, text, progress);
      walk.walk(Bytes.of("FSTree"), new Entry(FileType.DIRECTORY, options.root()), tree);
      if (whole && !options.skipTrash() && engine.get(new Key.Inode(Inodes.TRASH)) != null) {
        walk.walk(Bytes.of("Trash"), new Entry(FileType.DIRECTORY, Inodes.TRASH), tree);
      }
      // Before the last brace, so that no load accepts a partial dump that went through a pipe.
      witness.confirm();
      text.add("\n}\n").flush();
      return tree.entries();
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  private JsonObject counters(Setting setting) throws FsException {
    var json = new JsonObject();
    json.addProperty("usedSpace", Scans.count(engine, Counter.USED_SPACE));
    json.addProperty("usedInodes", Scans.count(engine, Counter.USED_INODES));
    json.addProperty("nextInodes", Math.max(Inodes.ROOT, Scans.count(engine, Counter.INODE)) + 1);
    json.addProperty("nextChunk", Scans.count(engine, Counter.SLICE) + 1);
    json.addProperty("nextSession", Scans.count(engine, Counter.SESSION));
    json.addProperty("nextTrash", Scans.count(engine, Counter.TRASH));
    if (setting.changeLog()) {
      json.addProperty("lastChangelog", ChangelogTail.latestVersion(engine));
    }
    return json;
  }

  private void writeSustained(DumpOutput text) throws FsException {
    var sessions = new JsonArray();
    for (Key.SessionExpiry session : engine.members(new Group.Sessions()).keySet()) {
      var inodes = new JsonArray();
      Scans.forEach(
          engine, new Group.SustainedBy(session.session()), (key, _) -> inodes.add(key.inode()));
      if (!inodes.isEmpty()) {
        var json = new JsonObject();
        json.addProperty("sid", session.session());
        json.add("inodes", inodes);
        sessions.add(json);
      }
    }
    text.member(1, "Sustained").add(sessions.toString());
  }

  private void writeDeletedFiles(DumpOutput text) throws FsException {
    text.member(1, "DelFiles").add("[");
    Scans.forEach(
        engine,
        new Group.DeletedFiles(),
        (file, time) ->
            text.comma()
                .line(2)
                .add("{")
                .number("inode", file.inode())
                .number("length", file.length())
                .number("expire", time)
                .add("}"));
    text.add("]");
  }

  private void writeQuotas(DumpOutput text, String name, QuotaId.Kind kind) throws FsException {
    var quotas = new TreeMap<Long, Limits>();
    Scans.forEach(
        engine,
        new Group.QuotaLimits(kind),
        (key, limits) -> {
          if (!limits.equals(Limits.NEVER_SET)) {
            quotas.put(key.quota().id(), limits);
          }
        });
    if (!quotas.isEmpty()) {
      text.member(1, name).add("{");
      quotas.forEach((id, limits) ->
          text.member(2, id.toString())
              .add("{")
              .number("maxSpace", limits.spaceBytes())
              .number("maxInodes", limits.inodes())
              .add("}"));
      text.line(1).add("}");
    }
  }
}
