package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Acl;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import org.jspecify.annotations.Nullable;

/** The form in which Linux passes a POSIX ACL as an extended attribute. */
final class AclXattr {
  static final Bytes ACCESS = Bytes.of("system.posix_acl_access");
  static final Bytes DEFAULT = Bytes.of("system.posix_acl_default");

  private static final int VERSION = 2;
  private static final int ENTRY_BYTES = 8;
  private static final int NO_ID = -1;
  private static final int OWNER = 1;
  private static final int USER = 2;
  private static final int OWNING_GROUP = 4;
  private static final int GROUP = 8;
  private static final int MASK = 16;
  private static final int OTHER = 32;

  private AclXattr() {}

  static boolean names(Bytes name) {
    return name.equals(ACCESS) || name.equals(DEFAULT);
  }

  static Bytes encode(Acl acl) {
    boolean masked = acl.mask() != Acl.NO_MASK;
    int entries = (masked ? 4 : 3) + acl.users().size() + acl.groups().size();
    var out =
        ByteBuffer.allocate(4 + entries * ENTRY_BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putInt(VERSION);
    put(out, OWNER, acl.owner(), NO_ID);
    acl.users().forEach(user -> put(out, USER, user.permissions(), user.id()));
    put(out, OWNING_GROUP, acl.group(), NO_ID);
    acl.groups().forEach(group -> put(out, GROUP, group.permissions(), group.id()));
    if (masked) {
      put(out, MASK, acl.mask(), NO_ID);
    }
    put(out, OTHER, acl.other(), NO_ID);
    return Bytes.wrap(out.array());
  }

  private static void put(ByteBuffer out, int tag, int permissions, int id) {
    out.putChar((char) tag).putChar((char) permissions).putInt(id);
  }

  /** Null for an ACL with no entries, which removes the present one. */
  static @Nullable Acl decode(Bytes value) throws FsException {
    var in = ByteBuffer.wrap(value.array()).order(ByteOrder.LITTLE_ENDIAN);
    if (in.hasRemaining() && (value.length() % ENTRY_BYTES != 4 || in.getInt() != VERSION)) {
      throw malformed();
    }
    if (!in.hasRemaining()) {
      return null;
    }
    var single = new HashMap<Integer, Integer>();
    var users = new ArrayList<Acl.Named>();
    var groups = new ArrayList<Acl.Named>();
    while (in.hasRemaining()) {
      int tag = in.getChar();
      int permissions = in.getChar() & 7;
      int id = in.getInt();
      if (tag == USER || tag == GROUP) {
        (tag == USER ? users : groups).add(new Acl.Named(id, permissions));
      } else if (single.put(tag, permissions) != null) {
        throw malformed();
      }
    }
    Integer owner = single.remove(OWNER);
    Integer group = single.remove(OWNING_GROUP);
    Integer other = single.remove(OTHER);
    Integer mask = single.remove(MASK);
    if (owner == null
        || group == null
        || other == null
        || !single.isEmpty()
        || (mask == null && users.size() + groups.size() > 0)) {
      throw malformed();
    }
    return new Acl(owner, group, mask == null ? Acl.NO_MASK : mask, other, users, groups);
  }

  private static FsException malformed() {
    return new FsException(Errno.EINVAL, "the ACL is malformed");
  }
}
