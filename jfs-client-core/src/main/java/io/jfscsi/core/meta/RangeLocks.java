package io.jfscsi.core.meta;

import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.RangeLock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The arithmetic of one owner's POSIX locks on one file. */
final class RangeLocks {
  private RangeLocks() {}

  /** The owner's locks after a request: sorted, disjoint, and with equal neighbours merged. */
  static List<RangeLock> apply(List<RangeLock> held, RangeLock request) {
    var pieces = new ArrayList<RangeLock>();
    for (RangeLock lock : held) {
      if (lock.start() < request.start()) {
        pieces.add(
            new RangeLock(
                lock.mode(), lock.pid(), lock.start(), Math.min(lock.end(), request.start() - 1)));
      }
      if (lock.end() > request.end()) {
        pieces.add(
            new RangeLock(
                lock.mode(), lock.pid(), Math.max(lock.start(), request.end() + 1), lock.end()));
      }
    }
    if (request.mode() != LockMode.UNLOCK) {
      pieces.add(request);
    }
    pieces.sort(Comparator.comparingLong(RangeLock::start));
    var merged = new ArrayList<RangeLock>();
    for (RangeLock piece : pieces) {
      RangeLock last = merged.isEmpty() ? null : merged.getLast();
      if (last != null
          && last.mode() == piece.mode()
          && last.pid() == piece.pid()
          && last.end() == piece.start() - 1) {
        merged.set(
            merged.size() - 1, new RangeLock(last.mode(), last.pid(), last.start(), piece.end()));
      } else {
        merged.add(piece);
      }
    }
    return List.copyOf(merged);
  }

  /** A lock of another owner that stands in the request's way, or null. */
  static @Nullable RangeLock blocker(
      Map<Key.Plock, List<RangeLock>> all, Key.Plock asker, RangeLock request) {
    for (Map.Entry<Key.Plock, List<RangeLock>> owner : all.entrySet()) {
      for (RangeLock lock :
          owner.getKey().equals(asker) ? List.<RangeLock>of() : owner.getValue()) {
        if (lock.overlaps(request) && lock.mode().conflictsWith(request.mode())) {
          // A process id means nothing on another host.
          boolean local = owner.getKey().owner().session() == asker.owner().session();
          return local ? lock : new RangeLock(lock.mode(), 0, lock.start(), lock.end());
        }
      }
    }
    return null;
  }
}
