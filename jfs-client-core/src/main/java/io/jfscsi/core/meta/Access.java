package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import java.util.List;
import java.util.stream.Stream;

/** Who may do what: mode bits, ACLs, the sticky bit and the protection flags. */
public final class Access {
  public static final int READ = 4;
  public static final int WRITE = 2;
  public static final int EXECUTE = 1;

  private final Records records;

  Access(Records records) {
    this.records = records;
  }

  /**
   * Refuses with EACCES unless the caller has all the wanted permissions, or the kernel has
   * checked.
   */
  public void require(Caller caller, Attr attr, int wanted) throws FsException {
    if (!caller.checked() && !allows(caller, attr, wanted)) {
      throw new FsException(Errno.EACCES, "permission denied");
    }
  }

  public boolean allows(Caller caller, Attr attr, int wanted) throws FsException {
    if (caller.isRoot()) {
      return (wanted & EXECUTE) == 0 || attr.isDirectory() || (attr.mode() & 0111) != 0;
    }
    if (caller.uid() == attr.uid()) {
      return grants(attr.mode() >> 6, wanted);
    }
    if (attr.accessAcl() == 0) {
      return grants(caller.isIn(attr.gid()) ? attr.mode() >> 3 : attr.mode(), wanted);
    }
    Acl acl = records.acl(attr.accessAcl());
    for (Acl.Named user : acl.users()) {
      if (user.id() == caller.uid()) {
        return grants(user.permissions() & acl.mask(), wanted);
      }
    }
    List<Acl.Named> matching =
        Stream.concat(Stream.of(new Acl.Named(attr.gid(), acl.group())), acl.groups().stream())
            .filter(group -> caller.isIn(group.id()))
            .toList();
    return matching.isEmpty()
        ? grants(acl.other(), wanted)
        : matching.stream().anyMatch(group -> grants(group.permissions() & acl.mask(), wanted));
  }

  private static boolean grants(int permissions, int wanted) {
    return (permissions & wanted) == wanted;
  }

  static void requireOwner(Caller caller, Attr attr) throws FsException {
    if (!caller.checked() && !caller.isRoot() && caller.uid() != attr.uid()) {
      throw denied("only the owner may do that");
    }
  }

  static void requireUnprotected(Attr attr) throws FsException {
    if (attr.has(Attr.IMMUTABLE | Attr.APPEND_ONLY)) {
      throw denied("the inode is immutable or append-only");
    }
  }

  static void requireOutsideTrash(Attr attr) throws FsException {
    if (attr.parent() > Inodes.TRASH) {
      throw denied("what is in the trash cannot be changed");
    }
  }

  /** The caller may add an entry to the directory. */
  void requireAdding(Caller caller, long directory, Attr attr) throws FsException {
    if (Inodes.isTrash(directory) || attr.has(Attr.IMMUTABLE)) {
      throw denied("the directory takes no new entries");
    }
    require(caller, attr, WRITE | EXECUTE);
  }

  /** The caller may take this entry out of the directory. */
  void requireRemoving(Caller caller, long directory, Attr parent, Attr child) throws FsException {
    if (Inodes.isTrash(directory) && !caller.isRoot()) {
      throw denied("only root may take entries out of the trash");
    }
    require(caller, parent, WRITE | EXECUTE);
    requireUnprotected(parent);
    requireUnprotected(child);
    if ((parent.mode() & Attr.STICKY) != 0 && caller.uid() != parent.uid()) {
      requireOwner(caller, child);
    }
  }

  static FsException denied(String reason) {
    return new FsException(Errno.EPERM, reason);
  }
}
