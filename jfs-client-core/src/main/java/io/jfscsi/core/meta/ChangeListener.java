package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;

/**
 * Hears what other clients changed, on a thread that may block. Inodes are as callers know them.
 */
public interface ChangeListener {
  /** The inode's attributes may have changed, and with them its content. */
  void inodeChanged(long inode);

  /** A name that was handed out no longer leads to the same inode. */
  void entryChanged(long parent, Bytes name);
}
