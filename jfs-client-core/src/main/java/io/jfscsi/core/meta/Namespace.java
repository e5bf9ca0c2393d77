package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import org.jspecify.annotations.Nullable;

/**
 * Names: finding, making, moving and removing them. An inode that no longer exists gives ESTALE.
 */
public final class Namespace {
  public static final int NO_REPLACE = 1;
  public static final int EXCHANGE = 2;

  /** With {@link #NO_REPLACE}: the target directory may itself be in the trash. */
  public static final int RESTORE = 32;

  private final Context context;
  private final Root root;
  private final Creation creation;
  private final Removal removal;
  private final Renaming renaming;
  private final Lookups lookups;

  Namespace(
      Context context, Creation creation, Removal removal, Renaming renaming, Lookups lookups) {
    this.context = context;
    this.root = context.root();
    this.creation = creation;
    this.removal = removal;
    this.renaming = renaming;
    this.lookups = lookups;
  }

  /** What a name leads to, or null. */
  public @Nullable Seen find(Caller caller, long parent, Bytes name) throws FsException {
    long directory = root.in(parent);
    if (!caller.checked()) {
      Attr attr = context.recent(directory).attr();
      Removal.requireKind(attr, true);
      context.access().require(caller, attr, Access.EXECUTE);
    }
    if (name.equals(Names.DOT)
        || (name.equals(Names.DOT_DOT) && root.out(directory) == Inodes.ROOT)) {
      return root.out(context.recent(directory));
    }
    if (name.equals(Names.DOT_DOT)) {
      return root.out(context.recent(context.recent(directory).attr().parent()));
    }
    if (directory == Inodes.ROOT && name.equals(Bytes.of(context.options().trashName()))) {
      Attr trash = context.records().fetch(new Key.Inode(Inodes.TRASH));
      return trash == null ? null : new Seen(new Node(Inodes.TRASH, trash), 0);
    }
    Names.requireValid(name);
    return lookups.find(caller, new Key.Edge(directory, name));
  }

  /**
   * For how long the name may not have led to this inode, or {@link Long#MAX_VALUE} if it is not
   * known to. Asks nobody.
   */
  public long ageOf(long parent, Bytes name, long inode) {
    var edge = new Key.Edge(root.in(parent), name);
    Records.Aged<Entry> entry = context.records().cached(edge, Long.MAX_VALUE);
    if (entry == null || entry.value() == null || entry.value().inode() != inode) {
      return Long.MAX_VALUE;
    }
    // The caller may hand the name out long after its listing.
    context.names().remember(inode, edge);
    return entry.ageNanos();
  }

  /** Makes the next lookup of this name ask the engine. */
  public void distrust(long parent, Bytes name) {
    context.cache().doubt(new Key.Edge(root.in(parent), name));
  }

  /** As {@link #find}, but a missing name is ENOENT. */
  public Seen lookup(Caller caller, long parent, Bytes name) throws FsException {
    Seen seen = find(caller, parent, name);
    if (seen == null) {
      throw Names.missing(name);
    }
    return seen;
  }

  /** Makes a file, directory, symlink or special file. EEXIST if the name is taken. */
  public Node create(Caller caller, long parent, Bytes name, NewNode what) throws FsException {
    var edge = new Key.Edge(root.in(parent), name);
    long inode = context.ids().inode();
    return lookups.adding(
        caller,
        edge,
        () ->
            context
                .transactions()
                .run(
                    caller,
                    txn -> {
                      Effect effect = creation.create(txn, caller, edge, what, inode);
                      if (what.type() == FileType.DIRECTORY) {
                        lookups.makingDirectory(txn, inode);
                      }
                      return effect;
                    })
                .node());
  }

  /**
   * Makes a file with no name, as for O_TMPFILE. It comes retained: see {@link Contents#release}.
   */
  public Node createUnnamed(Caller caller, long parent, NewNode what) throws FsException {
    long inode = context.ids().inode();
    Node node =
        context
            .transactions()
            .run(caller, txn -> creation.createUnnamed(txn, caller, root.in(parent), what, inode))
            .node();
    context.open().retain(node.inode());
    context.open().markSustained(node.inode(), true);
    return node;
  }

  public Node link(Caller caller, long inode, long parent, Bytes name) throws FsException {
    var edge = new Key.Edge(root.in(parent), name);
    return lookups.adding(
        caller,
        edge,
        () ->
            context
                .transactions()
                .run(caller, txn -> creation.link(txn, caller, root.in(inode), edge))
                .node());
  }

  /** Returns the inode that lost the name. */
  public Node unlink(Caller caller, long parent, Bytes name) throws FsException {
    return remove(caller, parent, name, false);
  }

  public Node rmdir(Caller caller, long parent, Bytes name) throws FsException {
    return remove(caller, parent, name, true);
  }

  private Node remove(Caller caller, long parent, Bytes name, boolean directory)
      throws FsException {
    var edge = new Key.Edge(root.in(parent), name);
    return context
        .transactions()
        .run(caller, txn -> removal.remove(txn, caller, edge, directory, false))
        .node();
  }

  /** Returns the inode that moved. The flags are those of renameat2(2). */
  public Node rename(
      Caller caller, long fromParent, Bytes fromName, long toParent, Bytes toName, int flags)
      throws FsException {
    if (flags != 0 && flags != NO_REPLACE && flags != EXCHANGE && flags != (NO_REPLACE | RESTORE)) {
      throw new FsException(Errno.EINVAL, "rename flags " + flags + " are not supported");
    }
    var from = new Key.Edge(root.in(fromParent), fromName);
    var to = new Key.Edge(root.in(toParent), toName);
    return lookups.adding(
        caller,
        to,
        () ->
            context
                .transactions()
                .run(caller, txn -> renaming.rename(txn, caller, from, to, flags))
                .node());
  }

  public Bytes readlink(long inode) throws FsException {
    var key = new Key.Symlink(inode);
    // A target never changes.
    Bytes target = context.records().last(key);
    target = target != null ? target : context.records().fetch(key);
    if (target == null) {
      context.records().inode(root.in(inode), 0);
      throw new FsException(Errno.EINVAL, "inode " + inode + " is not a symlink");
    }
    return target;
  }
}
