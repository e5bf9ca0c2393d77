package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Usage;

/** The steps that take names and inodes away. */
final class Removal {
  /** An inode that lost a name, and the trash directory that it went to, or 0. */
  record Removed(Attr attr, long trash) {}

  private final Context context;
  private final Creation creation;
  private final Trash trash;

  Removal(Context context, Creation creation) {
    this.context = context;
    this.creation = creation;
    trash = new Trash(context, creation);
  }

  /** What a name leads to. An entry whose inode is missing can still be removed. */
  static Node child(Transaction txn, Key.Edge edge, Entry entry) throws FsException {
    Attr attr = txn.read(new Key.Inode(entry.inode()));
    return new Node(
        entry.inode(), attr != null ? attr : Attr.of(entry.type(), 0, edge.parent(), txn.now));
  }

  /** Removes one name: an empty directory's if {@code directory}, else anything else's. */
  Effect remove(Transaction txn, Caller caller, Key.Edge edge, boolean directory, boolean skipTrash)
      throws FsException {
    txn.need(new Key.Inode(edge.parent()), edge);
    Attr parent = txn.directory(edge.parent());
    creation.requireAllowed(edge);
    context.access().require(caller, parent, Access.EXECUTE);
    Entry entry = txn.read(edge);
    if (entry == null) {
      throw Names.missing(edge.name());
    }
    Node node = child(txn, edge, entry);
    context.access().requireRemoving(caller, edge.parent(), parent, node.attr());
    requireKind(node.attr(), directory);
    txn.delete(edge);
    txn.touch(edge.parent(), parent, directory ? -1 : 0);
    Removed removed = dispose(txn, edge, node, skipTrash);
    txn.log(() ->
        (directory
                ? Changelog.call("RMDIR", edge.parent(), edge.name(), removed.trash())
                : Changelog.call(
                    "UNLINK",
                    edge.parent(),
                    edge.name(),
                    removed.trash(),
                    removed.attr().nlink() == 0 && context.open().pin(txn, node.inode()),
                    true))
            + ":"
            + node.inode());
    return Effect.on(node.inode(), removed.attr());
  }

  static void requireKind(Attr attr, boolean directory) throws FsException {
    if (attr.isDirectory() != directory) {
      throw new FsException(
          directory ? Errno.ENOTDIR : Errno.EISDIR,
          directory ? "not a directory" : "is a directory");
    }
  }

  /**
   * Deals with an inode whose name is being deleted or overwritten: to the trash, or one link less.
   */
  Removed dispose(Transaction txn, Key.Edge edge, Node node, boolean skipTrash) throws FsException {
    long inode = node.inode();
    Attr attr = node.attr();
    txn.onApplied(applied -> context.names().forget(inode, edge));
    context.accounts().chargeEntry(txn.ledger, edge.parent(), Usage.of(attr).negated());
    if (attr.isDirectory()) {
      txn.requireEmpty(inode);
      txn.delete(new Key.QuotaUsage(QuotaId.directory(inode)));
      txn.delete(new Key.QuotaLimits(QuotaId.directory(inode)));
    }
    if (txn.peek(new Key.Inode(inode)) == null) {
      return new Removed(attr, 0);
    }
    if (!skipTrash
        && context.setting().trashDays() > 0
        && !Inodes.isTrash(edge.parent())
        && !attr.has(Attr.SKIP_TRASH)) {
      var binned = new Key.Edge(trash.directory(txn), Trash.nameFor(edge, inode));
      if (attr.parent() != 0 || txn.assume(binned, null) == null) {
        Attr moved = move(txn, node, edge.parent(), binned.parent());
        creation.addEntry(txn, binned, new Node(inode, moved));
        return new Removed(moved, binned.parent());
      }
    }
    return new Removed(drop(txn, edge.parent(), node), 0);
  }

  /** Gives a directory that has lost its name one in the trash, from where it can be restored. */
  void rescue(Transaction txn, Node directory) throws FsException {
    var lost = new Key.Edge(directory.attr().parent(), Bytes.of("orphan-" + directory.inode()));
    var binned = new Key.Edge(trash.directory(txn), Trash.nameFor(lost, directory.inode()));
    creation.addEntry(
        txn,
        binned,
        new Node(directory.inode(), move(txn, directory, lost.parent(), binned.parent())));
  }

  /** Records in an inode that one of its names has gone from one directory to another. */
  static Attr move(Transaction txn, Node node, long from, long to) {
    Attr attr =
        node.attr().edit().ctime(txn.now).parent(node.attr().parent() == 0 ? 0 : to).build();
    txn.put(new Key.Inode(node.inode()), attr);
    if (attr.parent() == 0 && from != to) {
      txn.write(new Write.Add(new Key.Links(node.inode(), to), 1));
      txn.write(new Write.Add(new Key.Links(node.inode(), from), -1));
    }
    return attr;
  }

  /** Takes one link from an inode, and with the last the inode itself. */
  Attr drop(Transaction txn, long parent, Node node) {
    long inode = node.inode();
    Attr attr =
        node.attr()
            .edit()
            .nlink(node.attr().isDirectory() ? 0 : Math.max(0, node.attr().nlink() - 1))
            .ctime(txn.now)
            .build();
    if (attr.nlink() > 0) {
      txn.put(new Key.Inode(inode), attr);
      if (attr.parent() == 0) {
        txn.write(new Write.Add(new Key.Links(inode, parent), -1));
      }
      return attr;
    }
    if (attr.parent() == 0) {
      txn.write(new Write.Clear(new Group.Parents(inode)));
    }
    if (attr.isFile() && context.open().pin(txn, inode)) {
      txn.put(new Key.Inode(inode), attr);
      txn.put(new Key.Sustained(context.session().id(), inode), true);
      // Marked before the commit, whose fate may stay unknown. Releasing it checks the record.
      context.open().markSustained(inode, true);
    } else {
      delete(txn, inode, attr);
    }
    return attr;
  }

  private void delete(Transaction txn, long inode, Attr attr) {
    txn.delete(new Key.Inode(inode));
    txn.write(new Write.Clear(new Group.Xattrs(inode)));
    context.accounts().chargeInode(txn.ledger, attr, Usage.of(attr).negated());
    if (attr.isDirectory()) {
      txn.delete(new Key.DirStat(inode));
    } else if (attr.type() == FileType.SYMLINK) {
      txn.delete(new Key.Symlink(inode));
    } else if (attr.length() > 0) {
      context.reclaimer().deleteFile(txn, new Key.DeletedFile(inode, attr.length()));
    }
  }

  /** Deletes an unlinked file that a session no longer has open. */
  void releaseSustained(long session, long inode) throws FsException {
    var key = new Key.Sustained(session, inode);
    context
        .transactions()
        .run(txn -> {
          if (txn.assume(key, true) != null) {
            Attr attr = txn.read(new Key.Inode(inode));
            if (attr != null && attr.nlink() == 0) {
              delete(txn, inode, attr);
            }
            txn.delete(key);
            txn.log(() -> Changelog.call("DELSUSTAINED", session, inode));
          }
        });
    if (session == context.session().id()) {
      context.open().markSustained(inode, false);
    }
  }
}
