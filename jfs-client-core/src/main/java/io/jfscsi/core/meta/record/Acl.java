package io.jfscsi.core.meta.record;

import java.util.List;

/** A POSIX ACL. Permissions are rwx triples. */
public record Acl(
    int owner, int group, int mask, int other, List<Named> users, List<Named> groups) {
  public static final int NO_MASK = 0xFFFF;

  /** The permissions of one user or group. */
  public record Named(int id, int permissions) {}

  public Acl {
    users = List.copyOf(users);
    groups = List.copyOf(groups);
  }

  /** Whether mode bits alone say the same. */
  public boolean isMinimal() {
    return mask == NO_MASK && users.isEmpty() && groups.isEmpty();
  }

  /** The nine mode bits that go with it. */
  public int mode() {
    return (owner & 7) << 6 | ((mask == NO_MASK ? group : mask) & 7) << 3 | (other & 7);
  }

  /** The rule after a chmod. */
  public Acl withMode(int mode) {
    int middle = mode >> 3 & 7;
    boolean masked = mask != NO_MASK;
    return new Acl(
        mode >> 6 & 7, masked ? group : middle, masked ? middle : mask, mode & 7, users, groups);
  }
}
