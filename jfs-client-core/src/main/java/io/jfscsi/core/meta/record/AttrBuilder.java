package io.jfscsi.core.meta.record;

/** A changed copy of an {@link Attr}. */
public final class AttrBuilder {
  private final FileType type;
  private int flags;
  private int mode;
  private int uid;
  private int gid;
  private Time atime;
  private Time mtime;
  private Time ctime;
  private int nlink;
  private long length;
  private int rdev;
  private long parent;
  private int accessAcl;
  private int defaultAcl;
  private int tier;

  AttrBuilder(Attr attr) {
    flags = attr.flags();
    type = attr.type();
    mode = attr.mode();
    uid = attr.uid();
    gid = attr.gid();
    atime = attr.atime();
    mtime = attr.mtime();
    ctime = attr.ctime();
    nlink = attr.nlink();
    length = attr.length();
    rdev = attr.rdev();
    parent = attr.parent();
    accessAcl = attr.accessAcl();
    defaultAcl = attr.defaultAcl();
    tier = attr.tier();
  }

  public AttrBuilder flags(int value) {
    flags = value;
    return this;
  }

  public AttrBuilder mode(int value) {
    mode = value;
    return this;
  }

  public AttrBuilder uid(int value) {
    uid = value;
    return this;
  }

  public AttrBuilder gid(int value) {
    gid = value;
    return this;
  }

  public AttrBuilder atime(Time value) {
    atime = value;
    return this;
  }

  public AttrBuilder mtime(Time value) {
    mtime = value;
    return this;
  }

  public AttrBuilder ctime(Time value) {
    ctime = value;
    return this;
  }

  public AttrBuilder nlink(int value) {
    nlink = value;
    return this;
  }

  public AttrBuilder length(long value) {
    length = value;
    return this;
  }

  public AttrBuilder rdev(int value) {
    rdev = value;
    return this;
  }

  public AttrBuilder parent(long value) {
    parent = value;
    return this;
  }

  public AttrBuilder accessAcl(int value) {
    accessAcl = value;
    return this;
  }

  public AttrBuilder defaultAcl(int value) {
    defaultAcl = value;
    return this;
  }

  public AttrBuilder tier(int value) {
    tier = value;
    return this;
  }

  public Attr build() {
    return new Attr(
        flags,
        type,
        mode,
        uid,
        gid,
        atime,
        mtime,
        ctime,
        nlink,
        length,
        rdev,
        parent,
        accessAcl,
        defaultAcl,
        tier);
  }
}
