package io.jfscsi.core.meta.record;

/** Whom a quota limits: a directory's inode, or an unsigned user or group id. */
public record QuotaId(Kind kind, long id) {
  public enum Kind {
    DIRECTORY(0),
    USER(1),
    GROUP(2);

    private final int code;

    Kind(int code) {
      this.code = code;
    }

    /** The number in SQL rows and in the changelog. */
    public int code() {
      return code;
    }
  }

  public static QuotaId directory(long inode) {
    return new QuotaId(Kind.DIRECTORY, inode);
  }

  public static QuotaId user(int uid) {
    return new QuotaId(Kind.USER, Integer.toUnsignedLong(uid));
  }

  public static QuotaId group(int gid) {
    return new QuotaId(Kind.GROUP, Integer.toUnsignedLong(gid));
  }
}
