package io.jfscsi.core.meta.engine;

/**
 * Hears of other clients' changes. Between {@link #trusted} and {@link #doubted}, once a read or a
 * commit that began in that time has touched an inode, an edge or a chunk, the next change to it by
 * another client is reported. Reports of no change are allowed. Calls must not block.
 */
public interface Watcher {
  void inodeChanged(long inode);

  void entriesChanged(long directory);

  void chunkChanged(long inode, int index);

  void trusted();

  /** Changes may have been missed, and may be until the next {@link #trusted}. */
  void doubted();
}
