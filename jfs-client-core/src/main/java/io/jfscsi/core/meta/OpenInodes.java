package io.jfscsi.core.meta;

import io.jfscsi.core.threads.Monitors;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Which files this client has open, so that unlinking one keeps its data until the last close. */
final class OpenInodes {
  private final Map<Long, Integer> handles = new HashMap<>();
  private final Map<Long, Integer> pins = new HashMap<>();
  private final Set<Long> sustained = new HashSet<>();
  private final Set<Long> withWriters = new HashSet<>();

  synchronized void retain(long inode) {
    awaitUnpinned(inode);
    handles.merge(inode, 1, Integer::sum);
  }

  /** Tells whether that was the last handle of an unlinked file. */
  synchronized boolean release(long inode) {
    awaitUnpinned(inode);
    if (!decrement(handles, inode)) {
      return false;
    }
    withWriters.remove(inode);
    return sustained.contains(inode);
  }

  synchronized void markWriter(long inode) {
    withWriters.add(inode);
  }

  synchronized boolean hasWriter(long inode) {
    return withWriters.contains(inode);
  }

  /** Tells whether the file is open, and keeps that true or false until the transaction ends. */
  synchronized boolean pin(Transaction txn, long inode) {
    pins.merge(inode, 1, Integer::sum);
    txn.onEnd(() -> unpin(inode));
    return handles.containsKey(inode);
  }

  private synchronized void unpin(long inode) {
    decrement(pins, inode);
    notifyAll();
  }

  synchronized void markSustained(long inode, boolean isSustained) {
    if (isSustained) {
      sustained.add(inode);
    } else {
      sustained.remove(inode);
    }
  }

  /** Unlinked files that nothing here has open. */
  synchronized List<Long> abandoned() {
    return sustained.stream().filter(inode -> !handles.containsKey(inode)).toList();
  }

  private static boolean decrement(Map<Long, Integer> counts, long inode) {
    return counts.computeIfPresent(inode, (same, count) -> count == 1 ? null : count - 1) == null;
  }

  private void awaitUnpinned(long inode) {
    Monitors.await(this, () -> !pins.containsKey(inode));
  }
}
