package io.jfscsi.core.meta.record;

/**
 * An inode's attributes. Ids and {@code rdev} are unsigned.
 *
 * @param mode the 12 permission bits, without the type
 * @param parent the directory that holds the inode, or 0 once it has been hard-linked
 * @param accessAcl the id of its ACL rule, or 0 for none; so too {@code defaultAcl}
 */
public record Attr(
    int flags,
    FileType type,
    int mode,
    int uid,
    int gid,
    Time atime,
    Time mtime,
    Time ctime,
    int nlink,
    long length,
    int rdev,
    long parent,
    int accessAcl,
    int defaultAcl,
    int tier) {
  public static final int IMMUTABLE = 1;
  public static final int APPEND_ONLY = 2;
  public static final int SKIP_TRASH = 32;

  public static final int SETUID = 04000;
  public static final int SETGID = 02000;
  public static final int STICKY = 01000;

  /** A new inode that belongs to root. */
  public static Attr of(FileType type, int mode, long parent, Time now) {
    boolean directory = type == FileType.DIRECTORY;
    return new Attr(
        0,
        type,
        mode,
        0,
        0,
        now,
        now,
        now,
        directory ? 2 : 1,
        directory ? Usage.UNIT_BYTES : 0,
        0,
        parent,
        0,
        0,
        0);
  }

  public boolean isDirectory() {
    return type == FileType.DIRECTORY;
  }

  public boolean isFile() {
    return type == FileType.FILE;
  }

  /** Whether any of the given flags is set. */
  public boolean has(int anyFlag) {
    return (flags & anyFlag) != 0;
  }

  public AttrBuilder edit() {
    return new AttrBuilder(this);
  }
}
