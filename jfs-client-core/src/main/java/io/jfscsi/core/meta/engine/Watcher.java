package io.jfscsi.core.meta.engine;

/**
 * Hears of other clients' changes. Between {@link #trusted} and {@link #doubted}, once a read, a
 * scan of entries or a commit that began in that time has touched an edge or a living inode, the
 * next change to it through another engine is reported. Reports of no change are allowed. Calls
 * must not block.
 */
public interface Watcher {
  void inodeChanged(long inode);

  void entriesChanged(long directory);

  void trusted();

  /** Every change before this {@link System#nanoTime} has been reported. */
  void reportedUpTo(long nanoTime);

  /** Changes may have been missed, and may be until the next {@link #trusted}. */
  void doubted();
}
