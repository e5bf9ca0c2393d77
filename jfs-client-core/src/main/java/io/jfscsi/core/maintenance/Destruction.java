package io.jfscsi.core.maintenance;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.store.ObjectInfo;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.Secrets;
import io.jfscsi.core.volume.StoreCheck;
import java.util.List;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes a volume: first its objects, then its metadata, so that it can be repeated if it fails.
 */
public final class Destruction {
  private static final Logger LOG = LoggerFactory.getLogger(Destruction.class);
  private static final int THREADS = 4;
  private static final int SESSIONS_SHOWN = 5;

  private final Engine engine;
  private final Setting setting;
  private final boolean force;

  /**
   * Checks that the volume may go, and changes nothing.
   *
   * @param force go on although clients are connected or the bucket is gone
   */
  public Destruction(Engine engine, String uuid, boolean force) throws FsException {
    this.engine = engine;
    this.force = force;
    setting = Metadata.loadSetting(engine);
    if (!setting.uuid().equalsIgnoreCase(uuid.strip())) {
      throw new FsException(
          Errno.EINVAL, "that is not the UUID of " + setting + "; 'jfs status META-URL' shows it");
    }
    requireUnused();
  }

  private void requireUnused() throws FsException {
    List<Long> sessions = force ? List.of() : Scans.liveSessions(engine);
    if (!sessions.isEmpty()) {
      throw new FsException(
          Errno.EBUSY,
          "%s has %d live session(s), such as %s ('jfs status' lists them): unmount first, or pass --force"
              .formatted(
                  setting,
                  sessions.size(),
                  sessions.subList(0, Math.min(sessions.size(), SESSIONS_SHOWN))));
    }
  }

  public Setting setting() {
    return setting;
  }

  public long usedInodes() throws FsException {
    return Scans.count(engine, Counter.USED_INODES);
  }

  /** Progress counts objects. */
  public void run(StoreOptions options, LongConsumer progress) throws FsException {
    // A confirmation may have taken a while.
    requireUnused();
    new ScanWitness(engine, setting, engine.incarnation()).confirm();
    try (ObjectStore store = ObjectStores.open(Secrets.unseal(setting), options)) {
      Ownership.require(setting, store);
      deleteObjects(store, progress);
    } catch (FsException e) {
      if (e.errno() != Errno.ENOENT) {
        throw e;
      }
      if (!force) {
        throw new FsException(
            Errno.ENOENT, e.getMessage() + "; --force deletes the metadata all the same", e);
      }
      LOG.warn("no objects were deleted: {}", e.getMessage());
    }
    engine.destroy();
  }

  private static void deleteObjects(ObjectStore store, LongConsumer progress) throws FsException {
    try (var workers = new Workers(THREADS)) {

      store.forEachPage(
          "",
          objects -> {
            List<String> keys =
                objects.stream()
                    .map(ObjectInfo::key)
                    .filter(key -> !key.equals(StoreCheck.MARKER))
                    .toList();
            workers.submit(() -> {
              store.deleteAll(keys);
              progress.accept(keys.size());
            });
          });
      workers.await();
    }
    store.delete(StoreCheck.MARKER);
  }
}
