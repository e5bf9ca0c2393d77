package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Leaves gaps in a long burst of commits in one directory while a JuiceFS client shares the volume.
 * That client needs three quiet round trips there to commit, and gives up after 50 tries.
 */
final class Courtesy {
  private static final long BURST_MILLIS = 200;
  private static final long CYCLE_MILLIS = 140;
  private static final long GAP_MILLIS = 40;
  private static final long RECHECK_MILLIS = 1_000;
  private static final long RELIST_MILLIS = 30_000;

  private record Burst(long start, long last) {}

  private final Engine engine;
  private final Lru<Long, Burst> bursts = new Lru<>(1024);
  private final AtomicLong checkedAt = new AtomicLong();
  private volatile long listedAt;
  private volatile long lastSession;
  private volatile boolean shared;

  Courtesy(Engine engine) {
    this.engine = engine;
  }

  void before(Set<Long> directories) throws FsException {
    long now = System.currentTimeMillis();
    boolean bursting = false;
    for (long directory : directories) {
      Burst old = bursts.get(directory);
      long start = old == null || now - old.last() > 2 * GAP_MILLIS ? now : old.start();
      bursts.put(directory, new Burst(start, now));
      bursting |= now - start > BURST_MILLIS;
    }
    // The gaps follow the wall clock, so that all our clients leave the same ones.
    if (bursting && isShared(now) && now % CYCLE_MILLIS < GAP_MILLIS) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(GAP_MILLIS - now % CYCLE_MILLIS));
    }
  }

  private boolean isShared(long now) throws FsException {
    long checked = checkedAt.get();
    if (Math.abs(now - checked) > RECHECK_MILLIS && checkedAt.compareAndSet(checked, now)) {
      long newest = Objects.requireNonNullElse(engine.get(new Key.Count(Counter.SESSION)), 0L);
      if (newest != lastSession || now - listedAt > RELIST_MILLIS) {
        List<Key.SessionInfo> infos =
            engine.members(new Group.Sessions()).keySet().stream()
                .map(key -> new Key.SessionInfo(key.session()))
                .toList();
        Values values = engine.read(infos);
        shared =
            infos.stream()
                .anyMatch(info -> !values.get(info, Session.VERSION).contains(Session.MARK));
        // A session is counted a moment before it is listed, so a missing newest one gets a second
        // look.
        boolean complete = infos.contains(new Key.SessionInfo(newest)) || lastSession == -newest;
        lastSession = complete ? newest : -newest;
        listedAt = now;
      }
    }
    return shared;
  }
}
