package io.jfscsi.core.maintenance;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Jobs;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.ObjectStore;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Dumps the metadata into the volume's own bucket once per interval, and thins out older dumps. All
 * clients, JuiceFS's too, take turns by a time stamp on the root directory.
 */
public final class MetadataBackup {
  public static final Duration DEFAULT_INTERVAL = Duration.ofHours(1);
  static final Key.Xattr STAMP = new Key.Xattr(Inodes.ROOT, Bytes.of("lastBackup"));
  private static final Logger LOG = LoggerFactory.getLogger(MetadataBackup.class);
  private static final int THREADS = 2;

  private final Engine engine;
  private final ObjectStore store;
  private final Duration interval;
  private final boolean skipTrash;

  /** An interval of zero turns backups off. */
  public MetadataBackup(Engine engine, ObjectStore store, Duration interval, boolean skipTrash) {
    this.engine = engine;
    this.store = store;
    this.interval = interval;
    this.skipTrash = skipTrash;
  }

  /** Keeps backing up for as long as the client runs, if it takes part in background jobs. */
  public void schedule(Jobs jobs) {
    if (interval.isPositive()) {
      jobs.every("back up the metadata", interval.dividedBy(10), this::runIfDue);
    }
  }

  /** Backs up unless some client has within the interval. Tells whether it did. */
  public boolean runIfDue() throws FsException {
    return runIfDue(Instant.now());
  }

  boolean runIfDue(Instant now) throws FsException {
    if (!interval.isPositive()) {
      return false;
    }
    Bytes last = engine.get(STAMP);
    if (last != null && isRecent(last, now)) {
      return false;
    }
    // A stamp in an emptied database would keep a backup from being loaded there.
    var setting = new Key.SettingJson();
    String json = engine.get(setting);
    if (json == null) {
      return false;
    }
    Bytes stamp = Bytes.of(now.truncatedTo(ChronoUnit.MILLIS).toString());
    var claim =
        new Commit(
            List.of(new Check.Equal<>(STAMP, last), new Check.Equal<>(setting, json)),
            List.of(new Write.Put<>(STAMP, stamp)),
            null);
    if (!(engine.commit(claim) instanceof Outcome.Applied)) {
      return false;
    }
    try {
      upload(now);
    } catch (FsException e) {
      // Gives the turn back, so that the next try does not wait a whole interval.
      try {
        engine.commit(
            new Commit(
                List.of(new Check.Equal<>(STAMP, stamp)),
                List.of(last == null ? new Write.Delete(STAMP) : new Write.Put<>(STAMP, last)),
                null));
      } catch (FsException undoing) {
        e.addSuppressed(undoing);
      }
      throw e;
    }
    var keys = new ArrayList<String>();
    store.forEachPage(
        BackupRotation.FOLDER, objects -> objects.forEach(object -> keys.add(object.key())));
    store.deleteAll(BackupRotation.expired(keys, now));
    return true;
  }

  /** A stamp that cannot be read, or that a wrong clock put far ahead, must not stop backups. */
  private boolean isRecent(Bytes stamp, Instant now) {
    try {
      return Duration.between(OffsetDateTime.parse(stamp.toString()).toInstant(), now)
              .abs()
              .compareTo(interval)
          < 0;
    } catch (DateTimeParseException e) {
      return false;
    }
  }

  private void upload(Instant now) throws FsException {
    String key = BackupRotation.key(now);
    long started = System.nanoTime();
    var dump = new Dump(engine, new Dump.Options(Inodes.ROOT, false, skipTrash, THREADS));
    store.upload(
        key,
        out -> {
          OutputStream gzip = DumpCodec.GZIP.compress(out);
          dump.writeTo(gzip, _ -> {});
          gzip.close();
        });
    double seconds = (System.nanoTime() - started) / 1e9;
    Metrics.gauge(
        "last_successful_backup",
        "When this client's last metadata backup began, in Unix seconds.",
        now::getEpochSecond);
    Metrics.gauge("last_backup_duration", "How long it took, in seconds.", () -> seconds);
    LOG.info("backed up the metadata to {} in {}", key, store.address());
  }
}
