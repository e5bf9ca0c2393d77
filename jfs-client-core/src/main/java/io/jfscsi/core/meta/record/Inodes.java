package io.jfscsi.core.meta.record;

/** The inode numbers that have a fixed meaning. */
public final class Inodes {
  public static final long ROOT = 1;

  /** Numbers from here up are never given to users' files. */
  public static final long RESERVED = 0x7FFF_FFFF_0000_0000L;

  /** The {@code .trash} directory. Its hourly directories have the numbers above it. */
  public static final long TRASH = 0x7FFF_FFFF_1000_0000L;

  private Inodes() {}

  /** Whether this is {@code .trash} or one of its hourly directories. */
  public static boolean isTrash(long inode) {
    return inode >= TRASH;
  }
}
