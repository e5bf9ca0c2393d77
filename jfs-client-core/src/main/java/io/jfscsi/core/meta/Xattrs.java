package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrBuilder;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Codecs;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Extended attributes, POSIX ACLs among them. */
public final class Xattrs {
  public static final int CREATE = 1;
  public static final int REPLACE = 2;

  private static final int MAX_VALUE_BYTES = 65_536;
  static final Bytes USER = Bytes.of("user.");
  private static final Set<AttrField> RIGHTS =
      EnumSet.of(AttrField.FLAGS, AttrField.MODE, AttrField.UID, AttrField.GID, AttrField.TAIL);

  private final Context context;

  Xattrs(Context context) {
    this.context = context;
  }

  /** The value, or null if there is none. */
  public @Nullable Bytes get(Caller caller, long inode, Bytes name) throws FsException {
    long stored = context.root().in(inode);
    requireValid(name);
    if (AclXattr.names(name)) {
      Attr attr = context.recent(stored).attr();
      int id = name.equals(AclXattr.ACCESS) ? attr.accessAcl() : attr.defaultAcl();
      return id == 0 ? null : AclXattr.encode(context.records().acl(id));
    }
    if (!caller.checked() && name.startsWith(USER)) {
      context.access().require(caller, context.recent(stored).attr(), Access.READ);
    }
    return context.engine().get(new Key.Xattr(stored, name));
  }

  public List<Bytes> list(long inode) throws FsException {
    long stored = context.root().in(inode);
    var group = new Group.Xattrs(stored);
    var key = new Key.Inode(stored);
    Values values = context.records().fetch(List.of(group, key));
    Attr attr = values.get(key);
    if (attr == null) {
      throw Records.gone(stored);
    }
    var names = new TreeSet<Bytes>();
    values.members(group).keySet().forEach(xattr -> names.add(xattr.name()));
    if (attr.accessAcl() != 0) {
      names.add(AclXattr.ACCESS);
    }
    if (attr.defaultAcl() != 0) {
      names.add(AclXattr.DEFAULT);
    }
    return List.copyOf(names);
  }

  /**
   * With {@link #CREATE} an existing name is EEXIST; with {@link #REPLACE} a missing one is
   * ENODATA.
   */
  public void set(Caller caller, long inode, Bytes name, Bytes value, int flags)
      throws FsException {
    if (value.length() > MAX_VALUE_BYTES) {
      throw new FsException(
          Errno.E2BIG, "an extended attribute holds at most " + MAX_VALUE_BYTES + " bytes");
    }
    change(caller, context.root().in(inode), name, value, flags);
  }

  public void remove(Caller caller, long inode, Bytes name) throws FsException {
    change(caller, context.root().in(inode), name, null, REPLACE);
  }

  private void change(Caller caller, long inode, Bytes name, @Nullable Bytes value, int flags)
      throws FsException {
    requireValid(name);
    if (AclXattr.names(name)) {
      Acl acl = value == null ? null : AclXattr.decode(value);
      context
          .transactions()
          .run(caller, txn -> setAcl(txn, caller, inode, name.equals(AclXattr.ACCESS), acl));
      return;
    }
    var key = new Key.Xattr(inode, name);
    context
        .transactions()
        .run(
            caller,
            txn -> {
              Attr attr = txn.inode(inode, RIGHTS);
              Access.requireUnprotected(attr);
              if (name.startsWith(USER)) {
                context.access().require(caller, attr, Access.WRITE);
              } else if (!caller.checked() && !caller.isRoot()) {
                throw Access.denied("only root may set '" + name + "'");
              }
              if ((flags & CREATE) != 0 && txn.assume(key, null) != null) {
                throw Names.taken(name);
              }
              if ((flags & REPLACE) != 0 && txn.read(key) == null) {
                throw new FsException(Errno.ENODATA, "no attribute '" + name + "'");
              }
              if (value == null) {
                txn.delete(key);
                txn.log(() -> Changelog.call("REMOVEXATTR", inode, name));
              } else {
                txn.put(key, value);
                txn.log(() -> Changelog.call("SETXATTR", inode, name, value, flags));
              }
              txn.write(
                  new Write.Patch(
                      new Key.Inode(inode),
                      Set.of(AttrField.CTIME),
                      attr.edit().ctime(txn.now).build(),
                      0));
              return Effect.on(inode, attr);
            });
  }

  private Effect setAcl(
      Transaction txn, Caller caller, long inode, boolean access, @Nullable Acl acl)
      throws FsException {
    Attr old = txn.inode(inode);
    Access.requireOwner(caller, old);
    Access.requireUnprotected(old);
    AttrBuilder edited = old.edit().ctime(txn.now);
    if (access) {
      edited.accessAcl(acl == null || acl.isMinimal() ? 0 : context.records().aclId(acl));
      if (acl != null) {
        boolean outsider =
            (old.mode() & Attr.SETGID) != 0 && !caller.isRoot() && !caller.isIn(old.gid());
        edited.mode((old.mode() & (outsider ? 05000 : 07000)) | acl.mode());
      }
    } else if (acl != null && !old.isDirectory()) {
      throw new FsException(Errno.EACCES, "only a directory has a default ACL");
    } else {
      edited.defaultAcl(acl == null ? 0 : context.records().aclId(acl));
    }
    Attr attr = edited.build();
    txn.put(new Key.Inode(inode), attr);
    txn.log(() ->
        Changelog.call(
            "SETFACL",
            inode,
            access ? 1 : 2,
            acl == null ? Bytes.EMPTY : Bytes.wrap(Codecs.encode(acl))));
    return Effect.on(inode, attr);
  }

  private void requireValid(Bytes name) throws FsException {
    if (name.length() == 0 || name.length() > Names.MAX_BYTES) {
      throw new FsException(
          Errno.ERANGE, "an attribute's name has 1 to " + Names.MAX_BYTES + " bytes");
    }
    if (AclXattr.names(name) && !context.setting().aclEnabled()) {
      throw new FsException(Errno.ENOTSUP, "ACLs are not enabled on " + context.setting());
    }
  }
}
