package io.jfscsi.core.volume;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.store.ObjectPage;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tries an object store before a setting that names it is saved. */
public final class StoreCheck {
  /** The object that holds the volume's UUID. */
  public static final String MARKER = "juicefs_uuid";

  private static final Logger LOG = LoggerFactory.getLogger(StoreCheck.class);
  private static final String PROBES = "testing/";
  private static final List<String> PLACE = List.of("Storage", "Bucket");
  private static final List<String> ACCESS = List.of("AccessKey", "SecretKey", "SessionToken");

  private StoreCheck() {}

  /** Writes, reads and deletes a small object. */
  public static void probe(ObjectStore store) throws FsException {
    String key = PROBES + UUID.randomUUID().toString().substring(26);
    byte[] data = new byte[100];
    ThreadLocalRandom.current().nextBytes(data);
    store.put(key, data);
    try {
      if (!Arrays.equals(data, store.get(key))) {
        throw new FsException(
            Errno.EIO, store.address() + " returned other bytes than it was given");
      }
    } finally {
      try {
        store.delete(key);
      } catch (FsException e) {
        LOG.warn("deleted files will keep their space: {}", e.getMessage());
      }
    }
  }

  /** As {@link #probe}, and creates a missing bucket. */
  public static void probeNew(ObjectStore store) throws FsException {
    try {
      probe(store);
    } catch (FsException e) {
      if (e.errno() != Errno.ENOENT) {
        throw e;
      }
      try {
        store.createBucket();
      } catch (FsException refusal) {
        throw new FsException(
            Errno.ENOENT,
            "the bucket does not exist and cannot be created: " + refusal.getMessage(),
            refusal);
      }
      probe(store);
    }
  }

  /** Whether anything but probes and empty objects is stored. */
  static boolean holdsObjects(ObjectStore store) throws FsException {
    for (String cursor = ""; cursor != null; ) {
      ObjectPage page = store.list("", cursor, 100);
      if (page.objects().stream()
          .anyMatch(object -> object.sizeBytes() > 0 && !object.key().startsWith(PROBES))) {
        return true;
      }
      cursor = page.next();
    }
    return false;
  }

  /** Checks that a change to an unsealed setting keeps the volume's objects within reach. */
  public static void verifyChange(
      Engine engine, Setting before, Setting after, StoreOptions options) throws FsException {
    boolean moved = differ(before, after, PLACE);
    boolean tiersChanged = !Objects.equals(before.object("Tiers"), after.object("Tiers"));
    if (!moved && !tiersChanged && !differ(before, after, ACCESS)) {
      return;
    }
    try (ObjectStore store = ObjectStores.open(after, options.failingFast())) {
      if (isSkipped(options)) {
        return;
      }
      if (moved && !hasHeldData(engine)) {
        probeNew(store);
      } else {
        probe(store);
      }
      if (moved && store.head(MARKER) != null) {
        if (!new String(store.get(MARKER), UTF_8).strip().equals(after.uuid())) {
          throw new FsException(
              Errno.EINVAL, store.address() + " holds another volume of the same name");
        }
      } else if (moved && hasHeldData(engine) && !holdsObjects(store)) {
        throw new FsException(
            Errno.EINVAL,
            store.address() + " holds none of the objects of " + after + ": copy them there first");
      }
    }
  }

  static boolean hasHeldData(Engine engine) throws FsException {
    Long lastSlice = engine.get(new Key.Count(Counter.SLICE));
    return lastSlice != null && lastSlice > 0;
  }

  public static boolean isSkipped(StoreOptions options) {
    return !options.environment().getOrDefault("JFS_NO_CHECK_OBJECT_STORAGE", "").isEmpty();
  }

  private static boolean differ(Setting before, Setting after, List<String> fields) {
    return fields.stream().anyMatch(field -> !before.text(field).equals(after.text(field)));
  }
}
