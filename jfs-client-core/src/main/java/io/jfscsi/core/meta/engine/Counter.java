package io.jfscsi.core.meta.engine;

/** The volume's named numbers. Each engine has its own spelling of the names. */
public enum Counter {
  /** This and the next three read as the last id handed out, whatever the engine stores. */
  INODE,
  SLICE,
  SESSION,
  TRASH,
  /**
   * An engine for which this and the next would be hot rows may add to them up to a second late.
   */
  USED_SPACE,
  USED_INODES,
  /** This and the rest hold the second at which a background job last started. */
  SESSION_CLEANUP,
  FILE_CLEANUP,
  SLICE_CLEANUP,
  TRASH_CLEANUP,
  CHANGELOG_CLEANUP
}
