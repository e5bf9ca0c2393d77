package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Time;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands out inode numbers and slice ids from leased ranges, and never one twice: a slice id that
 * came round again would overwrite live objects.
 */
public final class Ids {
  private static final Logger LOG = LoggerFactory.getLogger(Ids.class);

  /** The server process on which the counters were last known to be ahead of every id in use. */
  private static final Key.Note SERVER = new Key.Note("ids", "server");

  private static final long CLOCK_ORIGIN_SECONDS = 1_767_225_600;
  private static final long SLICES_PER_SECOND = 1 << 18;
  private static final long LEAP = 1 << 24;
  private static final int MAX_TRIES = 10;
  private static final int SESSION_LEAP = 10_000;

  private final Engine engine;
  private final Session session;
  private final Lease inodes = new Lease(Counter.INODE, 1024, Inodes.ROOT + 1, 0);
  private final Lease slices = new Lease(Counter.SLICE, 4096, 1, SLICES_PER_SECOND);
  private volatile String safeOn = "";

  Ids(Engine engine, Session session) {
    this.engine = engine;
    this.session = session;
  }

  /** Where the inode counter may go on when it was once at {@code last} and has been lost since. */
  public static long inodeBeyond(long last) {
    return beyond(last, 0);
  }

  /** The same for slice ids. */
  public static long sliceBeyond(long last) {
    return beyond(last, SLICES_PER_SECOND);
  }

  private static long beyond(long last, long idsPerSecond) {
    return Math.max(last, (Time.now().seconds() - CLOCK_ORIGIN_SECONDS) * idsPerSecond) + LEAP;
  }

  /** An id that no live session has, even one whose registration a failover has lost. */
  static long newSession(Engine engine) throws FsException {
    String noted = engine.get(SERVER);
    int step = noted == null || noted.equals(engine.incarnation()) ? 1 : SESSION_LEAP;
    long id;
    do {
      id = engine.takeIds(Counter.SESSION, step);
    } while (engine.get(new Key.SessionExpiry(id)) != null);
    return id;
  }

  long inode() throws FsException {
    return inodes.next();
  }

  long slice() throws FsException {
    return slices.next();
  }

  /**
   * After a restart or a failover the counters may have gone back by an amount that nobody knows,
   * so the first client to notice moves them far ahead. Tells whether they were safe as they stood.
   */
  boolean guard() throws FsException {
    String server = engine.incarnation();
    if (server.equals(safeOn)) {
      return true;
    }
    String noted = engine.get(SERVER);
    boolean firstVisit = safeOn.isEmpty();
    boolean moved = noted == null ? !firstVisit : !noted.equals(server);
    if (moved) {
      leap();
    }
    if (!server.equals(noted)) {
      engine.commit(Commit.of(new Write.Put<>(SERVER, server)));
    }
    safeOn = server;
    return !moved && firstVisit;
  }

  private void leap() throws FsException {
    session.refreshSetting();
    session.requireWritable();
    LOG.info("{} restarted or failed over; moving the id counters ahead", engine.address());
    inodes.leap();
    slices.leap();
    engine.takeIds(Counter.SESSION, SESSION_LEAP);
  }

  private final class Lease {

    private final Counter counter;
    private final int size;
    private final long idsPerSecond;
    private long next;
    private volatile long last;

    Lease(Counter counter, int size, long first, long idsPerSecond) {
      this.counter = counter;
      this.size = size;
      this.idsPerSecond = idsPerSecond;
      next = first;
    }

    synchronized long next() throws FsException {
      session.requireWritable();
      for (int tries = 0; next > last; tries++) {
        if (tries == MAX_TRIES) {
          throw new FsException(
              Errno.EIO, "the id counters of " + engine.address() + " keep going back");
        }
        guard();
        long granted = engine.takeIds(counter, size);
        if (granted - size < last) {
          Ids.this.leap();
        } else if (guard()) {
          next = Math.max(next, granted - size + 1);
          last = granted;
          logGrant();
        }
      }
      return next++;
    }

    private void logGrant() throws FsException {
      if (session.setting().changeLog()) {
        String call =
            Changelog.call(
                "INCR_COUNTER", counter == Counter.INODE ? "nextInode" : "nextChunk", size);
        engine.commit(Commit.of(new Write.Log(Changelog.line(Time.now(), call, session.id(), 0))));
      }
    }

    /** A leap can itself be lost in a second failover. The clock keeps the next one beyond it. */
    void leap() throws FsException {
      long current = Objects.requireNonNullElse(engine.get(new Key.Count(counter)), 0L);
      engine.takeIds(counter, beyond(Math.max(last, current), idsPerSecond) - current);
    }
  }
}
