package io.jfscsi.core.meta.record;

/**
 * What a set of inodes takes up, or a change to that.
 *
 * @param length the sum of file lengths; quotas do not keep it
 * @param space the sum of charges
 */
public record Usage(long length, long space, long inodes) {
  public static final int UNIT_BYTES = 4096;
  public static final Usage NONE = new Usage(0, 0, 0);

  /** The space charged for a file: whole units, and at least one. */
  public static long charge(long length) {
    return Math.max(1, Math.ceilDiv(length, UNIT_BYTES)) * UNIT_BYTES;
  }

  public static Usage of(Attr attr) {
    long length = attr.isFile() ? attr.length() : 0;
    return new Usage(length, charge(length), 1);
  }

  public Usage plus(Usage other) {
    return new Usage(length + other.length, space + other.space, inodes + other.inodes);
  }

  public Usage times(long factor) {
    return new Usage(length * factor, space * factor, inodes * factor);
  }

  public Usage negated() {
    return times(-1);
  }
}
