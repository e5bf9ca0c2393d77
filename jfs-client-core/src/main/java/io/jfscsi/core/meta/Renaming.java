package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Usage;
import java.util.List;
import java.util.Set;

/** The steps of a rename. */
final class Renaming {
  private static final Set<AttrField> PARENT = Set.of(AttrField.PARENT);

  private final Context context;
  private final Creation creation;
  private final Removal removal;
  private final Census census;

  Renaming(Context context, Creation creation, Removal removal, Census census) {
    this.context = context;
    this.creation = creation;
    this.removal = removal;
    this.census = census;
  }

  /**
   * The effect's node is the one that moved, and its count the inode that was at the target, or 0.
   */
  Effect rename(Transaction txn, Caller caller, Key.Edge from, Key.Edge to, int flags)
      throws FsException {
    boolean exchange = (flags & Namespace.EXCHANGE) != 0;
    txn.need(new Key.Inode(from.parent()), new Key.Inode(to.parent()), from);
    Attr source = txn.directory(from.parent());
    Attr target = txn.directory(to.parent());
    creation.requireAllowed(from);
    creation.requireAllowed(to);
    context.access().require(caller, source, Access.EXECUTE);
    Entry entry = txn.read(from);
    if (entry == null) {
      throw Names.missing(from.name());
    }
    Entry occupant = txn.assume(to, null);
    if (occupant != null && (flags & Namespace.NO_REPLACE) != 0) {
      throw Names.taken(to.name());
    }
    if (occupant == null && exchange) {
      throw Names.missing(to.name());
    }
    txn.need(
        new Key.Inode(entry.inode()), new Key.Inode((occupant == null ? entry : occupant).inode()));
    var moved = new Node(entry.inode(), txn.inode(entry.inode()));
    if (entry.equals(occupant)) {
      return new Effect(moved, 0);
    }
    if (from.parent() == Inodes.TRASH || (exchange && Inodes.isTrash(from.parent()))) {
      throw Access.denied("the trash's own directories cannot be rearranged");
    }
    if ((flags & Namespace.RESTORE) == 0) {
      creation.openDirectory(txn, caller, to.parent());
    }
    context.access().requireRemoving(caller, from.parent(), source, moved.attr());
    context.access().requireAdding(caller, to.parent(), target);
    requireMovable(txn, caller, moved, from.parent(), to.parent());

    long trash = 0;
    if (occupant != null) {
      Node replaced = Removal.child(txn, to, occupant);
      context.access().requireRemoving(caller, to.parent(), target, replaced.attr());
      if (exchange) {
        requireMovable(txn, caller, replaced, to.parent(), from.parent());
        move(txn, replaced, to, target, from, source);
      } else {
        Removal.requireKind(replaced.attr(), moved.attr().isDirectory());
        txn.touch(to.parent(), target, replaced.attr().isDirectory() ? -1 : 0);
        trash = removal.dispose(txn, to, replaced, false).trash();
      }
    }
    if (!exchange) {
      txn.delete(from);
    }
    Attr attr = move(txn, moved, from, source, to, target);
    long replacedInode = occupant == null ? 0 : occupant.inode();
    long trashUsed = trash;
    txn.log(() ->
        Changelog.call(
                "MOVE",
                from.parent(),
                from.name(),
                to.parent(),
                to.name(),
                flags,
                replacedInode,
                trashUsed)
            + ":"
            + moved.inode());
    return new Effect(new Node(moved.inode(), attr), replacedInode);
  }

  /**
   * A directory may not move below itself. The whole way up is checked, so two clients cannot make
   * a loop.
   */
  private void requireMovable(Transaction txn, Caller caller, Node node, long from, long to)
      throws FsException {
    if (!node.attr().isDirectory() || from == to) {
      return;
    }
    context.access().require(caller, node.attr(), Access.WRITE);
    long above = to;
    for (int depth = 0; above > Inodes.ROOT && above != from; depth++) {
      if (above == node.inode() || depth == Ancestry.MAX_DEPTH) {
        throw new FsException(Errno.EINVAL, "a directory cannot move below itself");
      }
      above = txn.inode(above, PARENT).parent();
    }
  }

  private Attr move(
      Transaction txn, Node node, Key.Edge from, Attr source, Key.Edge to, Attr target)
      throws FsException {
    Attr attr = Removal.move(txn, node, from.parent(), to.parent());
    context.accounts().chargeEntry(txn.ledger, from.parent(), Usage.of(attr).negated());
    creation.addEntry(txn, to, new Node(node.inode(), attr));
    int links = attr.isDirectory() ? 1 : 0;
    txn.touch(from.parent(), source, -links);
    txn.touch(to.parent(), target, links);
    if (attr.isDirectory() && from.parent() != to.parent()) {
      carrySubtree(txn, node.inode(), from.parent(), to.parent());
    }
    txn.onApplied(applied -> context.names().remember(node.inode(), to));
    return attr;
  }

  private void carrySubtree(Transaction txn, long directory, long from, long to)
      throws FsException {
    List<QuotaId> left = context.accounts().quotasAbove(from);
    List<QuotaId> entered = context.accounts().quotasAbove(to);
    if (!left.equals(entered)) {
      Usage counted = txn.peek(new Key.QuotaUsage(QuotaId.directory(directory)));
      Usage below = counted != null ? counted : census.below(directory);
      left.forEach(quota -> txn.ledger.addQuota(quota, below.negated()));
      entered.forEach(quota -> txn.ledger.addQuota(quota, below));
    }
  }
}
