package io.jfscsi.core.meta.record;

import java.util.Set;

/** The parts of an {@link Attr} that a commit can compare or patch on their own. */
public enum AttrField {
  FLAGS(0, 1),
  /** The type and the permission bits. */
  MODE(1, 2),
  UID(3, 4),
  GID(7, 4),
  ATIME(11, 12),
  MTIME(23, 12),
  CTIME(35, 12),
  NLINK(47, 4),
  LENGTH(51, 8),
  PARENT(63, 8),
  /** Both ACL ids and the tier. It runs to the record's end, so it is compared but not patched. */
  TAIL(71, 10);

  private final int offset;
  private final int sizeBytes;

  AttrField(int offset, int sizeBytes) {
    this.offset = offset;
    this.sizeBytes = sizeBytes;
  }

  /** Where the field starts in the bytes of {@link Codecs#encode(Attr)}. */
  public int offset() {
    return offset;
  }

  /** Its size there; the largest, for {@link #TAIL}. */
  public int sizeBytes() {
    return sizeBytes;
  }

  /** {@code target} with the given fields taken from {@code source}. */
  public static Attr copy(Set<AttrField> fields, Attr source, Attr target) {
    AttrBuilder result = target.edit();
    for (AttrField field : fields) {
      switch (field) {
        case FLAGS -> result.flags(source.flags());
        case MODE -> result.mode(source.mode());
        case UID -> result.uid(source.uid());
        case GID -> result.gid(source.gid());
        case ATIME -> result.atime(source.atime());
        case MTIME -> result.mtime(source.mtime());
        case CTIME -> result.ctime(source.ctime());
        case NLINK -> result.nlink(source.nlink());
        case LENGTH -> result.length(source.length());
        case PARENT -> result.parent(source.parent());
        case TAIL ->
            result
                .accessAcl(source.accessAcl())
                .defaultAcl(source.defaultAcl())
                .tier(source.tier());
      }
    }
    return result.build();
  }

  public static boolean match(Set<AttrField> fields, Attr one, Attr other) {
    return one.type() == other.type() && copy(fields, one, other).equals(other);
  }
}
