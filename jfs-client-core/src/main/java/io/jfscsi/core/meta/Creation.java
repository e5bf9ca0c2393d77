package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrBuilder;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Usage;

/** The steps that add inodes and names. */
final class Creation {
  private static final int MAX_TARGET_BYTES = 4096;

  private final Context context;

  Creation(Context context) {
    this.context = context;
  }

  /** Checks that the caller may add this name, and returns the directory. */
  Attr requireFree(Transaction txn, Caller caller, Key.Edge edge) throws FsException {
    Attr parent = openDirectory(txn, caller, edge.parent());
    requireAllowed(edge);
    if (txn.assume(edge, null) != null) {
      throw Names.taken(edge.name());
    }
    return parent;
  }

  void requireAllowed(Key.Edge edge) throws FsException {
    Names.requireValid(edge.name());
    if (edge.parent() == Inodes.ROOT
        && (edge.name().equals(Trash.NAME)
            || edge.name().equals(Bytes.of(context.options().trashName())))) {
      throw Access.denied("'" + edge.name() + "' is reserved for the trash");
    }
  }

  Attr openDirectory(Transaction txn, Caller caller, long directory) throws FsException {
    Attr parent = txn.directory(directory);
    if (parent.parent() > Inodes.TRASH) {
      throw Records.gone(directory);
    }
    context.access().requireAdding(caller, directory, parent);
    return parent;
  }

  /** The attributes of a new inode, with what it inherits from its directory. */
  Attr attributes(Transaction txn, Caller caller, long directory, Attr parent, NewNode what)
      throws FsException {
    boolean isDirectory = what.type() == FileType.DIRECTORY;
    int mode = what.mode() & 07777;
    int gid = caller.gid();
    if ((parent.mode() & Attr.SETGID) != 0) {
      gid = parent.gid();
      if (isDirectory) {
        mode |= Attr.SETGID;
      } else if ((mode & (Attr.SETGID | 0010)) == (Attr.SETGID | 0010)
          && !caller.isRoot()
          && !caller.isIn(gid)) {
        mode &= ~Attr.SETGID;
      }
    }
    AttrBuilder attr =
        Attr.of(what.type(), mode, directory, txn.now)
            .edit()
            .uid(caller.uid())
            .gid(gid)
            .rdev(what.rdev())
            .flags(parent.flags() & Attr.SKIP_TRASH)
            .tier(parent.tier());
    if (what.type() == FileType.SYMLINK) {
      int length = what.target().length();
      if (length == 0 || length > MAX_TARGET_BYTES) {
        throw new FsException(
            length == 0 ? Errno.ENOENT : Errno.ENAMETOOLONG,
            "a symlink's target has 1 to " + MAX_TARGET_BYTES + " bytes");
      }
      return attr.mode(0777).length(length).build();
    }
    if (parent.defaultAcl() == 0) {
      return attr.mode(mode & ~what.umask()).build();
    }
    Acl inherited = context.records().acl(parent.defaultAcl());
    Acl access = inherited.withMode(inherited.mode() & mode);
    return attr.mode((mode & 07000) | access.mode())
        .defaultAcl(isDirectory ? parent.defaultAcl() : 0)
        .accessAcl(access.isMinimal() ? 0 : context.records().aclId(access))
        .build();
  }

  /** Stores an inode that has no name yet. */
  void addInode(Transaction txn, long inode, Attr attr, Bytes target) throws FsException {
    txn.put(new Key.Inode(inode), attr);
    if (attr.isDirectory()) {
      txn.put(new Key.DirStat(inode), Usage.NONE);
    } else if (attr.type() == FileType.SYMLINK) {
      txn.put(new Key.Symlink(inode), target);
    }
    context.accounts().chargeInode(txn.ledger, attr, Usage.of(attr));
  }

  /** Stores a name. The directory's own times and nlink are the caller's to change. */
  void addEntry(Transaction txn, Key.Edge edge, Node node) throws FsException {
    txn.put(edge, node.entry());
    context.accounts().chargeEntry(txn.ledger, edge.parent(), Usage.of(node.attr()));
  }

  Effect create(Transaction txn, Caller caller, Key.Edge edge, NewNode what, long inode)
      throws FsException {
    Attr parent = requireFree(txn, caller, edge);
    Attr attr = attributes(txn, caller, edge.parent(), parent, what);
    addInode(txn, inode, attr, what.target());
    addEntry(txn, edge, new Node(inode, attr));
    txn.touch(edge.parent(), parent, attr.isDirectory() ? 1 : 0);
    txn.log(() ->
        Changelog.call(
                "CREATE",
                edge.parent(),
                edge.name(),
                Changelog.unsigned(caller.uid()),
                Changelog.unsigned(caller.gid()),
                what.type().code(),
                what.mode() & 07777,
                what.umask(),
                what.target(),
                "linux",
                true)
            + ":"
            + inode);
    return Effect.on(inode, attr);
  }

  Effect createUnnamed(Transaction txn, Caller caller, long directory, NewNode what, long inode)
      throws FsException {
    Attr attr =
        attributes(txn, caller, directory, openDirectory(txn, caller, directory), what)
            .edit()
            .nlink(0)
            .build();
    addInode(txn, inode, attr, Bytes.EMPTY);
    txn.put(new Key.Sustained(context.session().id(), inode), true);
    return Effect.on(inode, attr);
  }

  Effect link(Transaction txn, Caller caller, long inode, Key.Edge edge) throws FsException {
    txn.need(new Key.Inode(edge.parent()), new Key.Inode(inode));
    Attr parent = requireFree(txn, caller, edge);
    Attr old = txn.inode(inode);
    if (old.isDirectory()) {
      throw Access.denied("a directory cannot be hard-linked");
    }
    Access.requireUnprotected(old);
    AttrBuilder linked = old.edit().nlink(old.nlink() + 1).ctime(txn.now);
    if (old.nlink() == 0) {
      // An unnamed file gets its first name. Another session would go on to delete its own.
      var sustained = new Key.Sustained(context.session().id(), inode);
      if (txn.assume(sustained, true) == null) {
        throw Records.gone(inode);
      }
      txn.delete(sustained);
      txn.onApplied(applied -> context.open().markSustained(inode, false));
      linked.parent(edge.parent());
    } else {
      if (old.parent() != 0) {
        txn.write(new Write.Add(new Key.Links(inode, old.parent()), 1));
      }
      txn.write(new Write.Add(new Key.Links(inode, edge.parent()), 1));
      linked.parent(0);
    }
    Attr attr = linked.build();
    txn.put(new Key.Inode(inode), attr);
    addEntry(txn, edge, new Node(inode, attr));
    txn.touch(edge.parent(), parent, 0);
    txn.log(
        () -> Changelog.call("LINK", inode, edge.parent(), edge.name(), true) + ":" + attr.nlink());
    return Effect.on(inode, attr);
  }
}
