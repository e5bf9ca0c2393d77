package io.jfscsi.core.maintenance;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Receipt;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Codecs;
import io.jfscsi.core.threads.Background;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The database that a load fills. One batch is committed while the next is being read. A note marks
 * the load as unfinished, so that after a crash the next load may clear what it left.
 */
final class LoadTarget {
  private static final Key.Note UNFINISHED = new Key.Note("load", "unfinished");
  private static final Key.SettingJson SETTING = new Key.SettingJson();
  private static final int WRITES_PER_COMMIT = 4000;
  private static final int BYTES_PER_COMMIT = 4 << 20;
  private static final int MAX_TRIES = 10;

  /** One batch is encoded while the server applies another. */
  static final int LANES = 2;

  private final Engine engine;
  private final Background committer;
  private final String token = UUID.randomUUID().toString();
  private final long session;
  private List<Write> writes = new ArrayList<>();
  private long bytes;
  private long batches;
  private boolean commutes = true;
  private final Deque<Background.Task<Boolean>> inFlight = new ArrayDeque<>();

  /** Claims an empty database. */
  LoadTarget(Engine engine, Background committer) throws FsException {
    this.engine = engine;
    this.committer = committer;
    String setting = engine.get(SETTING);
    if (setting != null) {
      throw new FsException(
          Errno.EEXIST,
          engine.address()
              + " already holds "
              + Setting.parse(setting)
              + "; load into an empty database");
    }
    if (engine.get(UNFINISHED) != null) {
      engine.destroy();
    } else if (!engine.isEmpty()) {
      throw new FsException(
          Errno.EEXIST, engine.address() + " is not empty; load into an empty database");
    }
    engine.prepare();
    if (!(engine.commit(new Commit(checks(null), List.of(new Write.Put<>(UNFINISHED, token)), null))
            instanceof Outcome.Applied)
        && !isOurs()) {
      throw taken();
    }
    // Random, so that the receipts of a load that this one displaced are not mistaken for its own.
    session = ThreadLocalRandom.current().nextLong(1L << 40, 1L << 50);
  }

  private static List<Check> checks(@Nullable String note) {
    return List.of(new Check.Equal<>(SETTING, null), new Check.Equal<>(UNFINISHED, note));
  }

  private boolean isOurs() throws FsException {
    return token.equals(engine.get(UNFINISHED)) && engine.get(SETTING) == null;
  }

  private FsException taken() {
    return new FsException(
        Errno.EBUSY,
        engine.address() + " was emptied or taken by another load or format meanwhile");
  }

  <V> void put(Key<V> key, V value) throws FsException {
    bytes +=
        value instanceof Bytes text
            ? text.length()
            : value instanceof List<?> records ? (long) records.size() * Codecs.SLICE_BYTES : 0;
    write(new Write.Put<>(key, value));
  }

  void write(Write write) throws FsException {
    writes.add(write);
    commutes &=
        write instanceof Write.Put<?> put
            ? !(put.key() instanceof Key.QuotaUsage)
            : write instanceof Write.NewSlice;
    if (writes.size() >= WRITES_PER_COMMIT || bytes >= BYTES_PER_COMMIT) {
      send();
    }
  }

  /** Returns once all writes so far can be read. */
  void flush() throws FsException {
    send();
    await(0);
  }

  /** A batch of new records may overtake another. Any other waits for all before it. */
  private void send() throws FsException {
    await(commutes ? LANES - 1 : 0);
    List<Write> batch = writes;
    long number = batches++;
    writes = new ArrayList<>();
    bytes = 0;
    commutes = true;
    inFlight.add(committer.start(() -> commit(batch, number)));
  }

  private void await(int leaving) throws FsException {
    while (inFlight.size() > leaving) {
      if (!inFlight.remove().join()) {
        throw taken();
      }
    }
  }

  private boolean commit(List<Write> batch, long number) throws FsException {
    for (int tries = 1; tries <= MAX_TRIES; tries++) {
      var receipt = new Receipt(session, 1, (int) (number % LANES), number * MAX_TRIES + tries);
      if (engine.commit(new Commit(checks(token), batch, receipt)) instanceof Outcome.Applied) {
        return true;
      }
    }
    return false;
  }

  /** Only this last commit makes the database a volume. */
  void finish(Setting setting) throws FsException {
    flush();
    put(SETTING, setting.toJson());
    write(new Write.Delete(UNFINISHED));
    flush();
    engine.keepReceipts(session, Duration.ZERO);
  }

  /** Empties the database again, unless it has become another's. */
  void abandon(Exception cause) {
    while (!inFlight.isEmpty()) {
      try {
        await(0);
      } catch (FsException e) {
        cause.addSuppressed(e);
      }
    }
    try {
      if (isOurs()) {
        engine.destroy();
      }
    } catch (FsException e) {
      cause.addSuppressed(e);
    }
  }
}
