package io.jfscsi.core.meta;

import io.jfscsi.core.meta.record.Time;
import org.jspecify.annotations.Nullable;

/** The attributes to set; the others stay. Build one from {@code new AttrChange()}. */
public final class AttrChange {
  @Nullable Integer mode;
  @Nullable Integer uid;
  @Nullable Integer gid;
  @Nullable Long length;
  @Nullable Time atime;
  @Nullable Time mtime;
  @Nullable Integer flags;
  @Nullable Integer tier;
  boolean atimeNow;
  boolean mtimeNow;
  boolean killPrivileges;
  boolean byHandle;

  public AttrChange mode(int value) {
    mode = value & 07777;
    return this;
  }

  public AttrChange uid(int value) {
    uid = value;
    return this;
  }

  public AttrChange gid(int value) {
    gid = value;
    return this;
  }

  /** Truncates or extends a file. Pending writes must be committed first. */
  public AttrChange length(long value) {
    length = value;
    return this;
  }

  public AttrChange atime(Time value) {
    atime = value;
    return this;
  }

  public AttrChange mtime(Time value) {
    mtime = value;
    return this;
  }

  public AttrChange atimeNow() {
    atimeNow = true;
    return this;
  }

  public AttrChange mtimeNow() {
    mtimeNow = true;
    return this;
  }

  public AttrChange flags(int value) {
    flags = value;
    return this;
  }

  public AttrChange tier(int value) {
    tier = value;
    return this;
  }

  /** Clears setuid, setgid and file capabilities, as a write by an unprivileged user does. */
  public AttrChange killPrivileges() {
    killPrivileges = true;
    return this;
  }

  /** The change comes through a handle that is open for writing. */
  public AttrChange byHandle() {
    byHandle = true;
    return this;
  }

  /**
   * Whether pending writes must be committed first, since they would change the length or the mtime
   * again.
   */
  public boolean concernsContent() {
    return length != null || mtime != null || mtimeNow;
  }

  boolean setsOwner() {
    return uid != null || gid != null;
  }

  boolean setsTimes() {
    return atime != null || mtime != null || atimeNow || mtimeNow;
  }

  /** The bits that name these fields in the changelog. */
  int logMask() {
    return (mode != null || killPrivileges ? 1 : 0)
        | (uid != null ? 2 : 0)
        | (gid != null ? 4 : 0)
        | (atime != null ? 16 : 0)
        | (mtime != null ? 32 : 0)
        | (atimeNow ? 128 : 0)
        | (mtimeNow ? 256 : 0)
        | (tier != null ? 1024 : 0)
        | (flags != null ? 32768 : 0);
  }
}
