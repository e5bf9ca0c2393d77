package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrBuilder;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongConsumer;

/**
 * Copies trees by reference. A directory is built aside and attached whole; one that is left
 * unfinished is listed as detached, for cleanup. Each file is copied as it was at one moment.
 */
final class Cloning {
  private static final int ENTRIES_PER_COMMIT = 200;

  private final Context context;

  private final Creation creation;
  private final Pruning pruning;

  /** What one clone goes by. Without {@code preserve}, the copies are the caller's and new. */
  record Order(Caller caller, boolean preserve, int umask, LongConsumer progress) {}

  private record Pair(long source, long copy) {}

  /** The subdirectories are still to be filled. */
  private record Copied(int entries, List<Pair> subdirectories) {}

  Cloning(Context context, Creation creation, Pruning pruning) {
    this.context = context;

    this.creation = creation;
    this.pruning = pruning;
  }

  Node copy(Order order, long source, Key.Edge target) throws FsException {
    long inode = context.ids().inode();
    Node top =
        context
            .transactions()
            .call(txn -> {
              Attr parent = creation.requireFree(txn, order.caller(), target);
              if (Inodes.isTrash(source)) {
                throw Access.denied("the trash's own directories cannot be cloned");
              }
              var node = new Node(inode, copyInode(txn, order, source, target, inode));
              if (node.attr().isDirectory()) {
                txn.put(new Key.Detached(inode), txn.now.seconds());
              } else {
                attach(txn, target, parent, node);
              }
              return node;
            });
    order.progress().accept(1);
    if (!top.attr().isDirectory()) {
      return top;
    }
    try {
      fill(order, new Pair(source, inode));
      return context
          .transactions()
          .call(txn -> {
            Attr parent = creation.requireFree(txn, order.caller(), target);
            if (txn.read(new Key.Detached(inode)) == null) {
              throw new FsException(Errno.ENOENT, "the unfinished clone was cleaned up meanwhile");
            }
            var node = new Node(inode, txn.inode(inode));
            txn.delete(new Key.Detached(inode));
            attach(txn, target, parent, node);
            txn.log(() -> Changelog.call("ATTACH", inode, target.parent(), target.name()));
            return node;
          });
    } catch (FsException | RuntimeException e) {
      try {
        pruning.discard(inode, count -> {});
      } catch (FsException cleanup) {
        e.addSuppressed(cleanup);
      }
      throw e;
    }
  }

  private void attach(Transaction txn, Key.Edge edge, Attr parent, Node node) throws FsException {
    creation.addEntry(txn, edge, node);
    txn.touch(edge.parent(), parent, node.attr().isDirectory() ? 1 : 0);
  }

  private void fill(Order order, Pair top) throws FsException {
    var pending = new ArrayDeque<>(List.of(top));
    // Commits that are under way together could pass a limit together.
    int width = context.accounts().hasLimits() ? 1 : Pipeline.WIDTH;
    try (var commits =
        new Pipeline<Copied>(
            width,
            copied -> {
              pending.addAll(copied.subdirectories());
              order.progress().accept(copied.entries());
            })) {
      while (!pending.isEmpty() || commits.awaitOne()) {
        Pair pair = pending.pollLast();
        for (Bytes cursor = Bytes.EMPTY; pair != null && cursor != null; ) {
          Page<Key.Edge, Entry> page =
              context.engine().scan(new Group.Entries(pair.source()), cursor, ENTRIES_PER_COMMIT);
          boolean whole = cursor.length() == 0 && page.next() == null;
          if (!page.rows().isEmpty()) {
            commits.start(() -> copyEntries(order, pair, page.rows(), whole));
          }
          cursor = page.next();
        }
      }
    }
  }

  /** Unless these are the {@code whole} directory, a name may come twice. */
  private Copied copyEntries(Order order, Pair pair, Map<Key.Edge, Entry> entries, boolean whole)
      throws FsException {
    var inodes = new long[entries.size()];
    for (int i = 0; i < inodes.length; i++) {
      inodes[i] = context.ids().inode();
    }
    var attrs = new ArrayList<Query<?>>(List.of(new Key.Inode(pair.copy())));
    var contents = new ArrayList<Query<?>>();
    for (Entry entry : entries.values()) {
      attrs.add(new Key.Inode(entry.inode()));
      contents.add(new Group.Xattrs(entry.inode()));
      if (entry.type() == FileType.SYMLINK) {
        contents.add(new Key.Symlink(entry.inode()));
      } else if (entry.type() == FileType.FILE) {
        contents.add(new Key.Chunk(entry.inode(), 0));
      }
    }
    return context
        .transactions()
        .callInBulk(txn -> {
          txn.refresh(attrs);
          txn.refresh(contents);
          Attr parent = txn.directory(pair.copy());
          var below = new ArrayList<Pair>();
          int next = 0;
          for (Map.Entry<Key.Edge, Entry> row : entries.entrySet()) {
            long source = row.getValue().inode();
            long inode = inodes[next++];
            var edge = new Key.Edge(pair.copy(), row.getKey().name());
            // A file may be gone by now.
            if (txn.peek(new Key.Inode(source)) != null
                && (whole || txn.assume(edge, null) == null)) {
              var node = new Node(inode, copyInode(txn, order, source, edge, inode));
              creation.addEntry(txn, edge, node);
              if (node.attr().isDirectory()) {
                below.add(new Pair(source, inode));
              }
            }
          }
          if (!below.isEmpty()) {
            txn.write(new Write.Patch(new Key.Inode(pair.copy()), Set.of(), parent, below.size()));
          }
          return new Copied(entries.size(), below);
        });
  }

  private Attr copyInode(Transaction txn, Order order, long source, Key.Edge edge, long inode)
      throws FsException {
    Attr original = txn.peek(new Key.Inode(source));
    // A busy directory changes all the time, but only a file's attr must agree with what is copied.
    original =
        original != null && original.isDirectory() ? txn.directory(source) : txn.inode(source);
    Caller caller = order.caller();
    context
        .access()
        .require(
            caller,
            original,
            original.isDirectory()
                ? Access.READ | Access.EXECUTE
                : original.isFile() ? Access.READ : 0);
    AttrBuilder edited =
        original
            .edit()
            .parent(edge.parent())
            .nlink(original.isDirectory() ? 2 : 1)
            .flags(original.flags() & ~(Attr.IMMUTABLE | Attr.APPEND_ONLY));
    boolean device =
        original.type() == FileType.BLOCK_DEVICE || original.type() == FileType.CHARACTER_DEVICE;
    if (device && !caller.isRoot()) {
      throw Access.denied("only root may clone a device");
    }
    // As with cp -p, only root makes files that belong to others.
    if (!order.preserve()
        || (!caller.isRoot() && (caller.uid() != original.uid() || !caller.isIn(original.gid())))) {
      edited
          .uid(caller.uid())
          .gid(caller.gid())
          .mode(original.mode() & ~(Attr.SETUID | Attr.SETGID));
    }
    if (!order.preserve()) {
      int mode =
          original.type() == FileType.SYMLINK
              ? original.mode()
              : original.mode() & ~(order.umask() | Attr.SETUID | Attr.SETGID);
      edited.mode(mode).accessAcl(0).atime(txn.now).mtime(txn.now).ctime(txn.now);
    }
    Attr attr = edited.build();
    Bytes target = original.type() == FileType.SYMLINK ? txn.peek(new Key.Symlink(source)) : null;
    creation.addInode(txn, inode, attr, Objects.requireNonNullElse(target, Bytes.EMPTY));
    for (Map.Entry<Key.Xattr, Bytes> xattr : txn.peekMembers(new Group.Xattrs(source)).entrySet()) {
      if (caller.isRoot() || xattr.getKey().name().startsWith(Xattrs.USER)) {
        txn.put(new Key.Xattr(inode, xattr.getKey().name()), xattr.getValue());
      }
    }
    if (attr.isFile()) {
      List<Key.Chunk> keys =
          Chunks.candidates(context.engine(), source, 0, Chunks.countFor(attr.length()));
      txn.need(keys);
      for (Key.Chunk key : keys) {
        List<Slice> slices = txn.chunk(key);
        if (!slices.isEmpty()) {
          Chunks.share(txn, new Key.Chunk(inode, key.index()), slices);
        }
      }
    }
    txn.log(() ->
        Changelog.call(
                "CLONE",
                source,
                edge.parent(),
                edge.name(),
                inode,
                order.preserve() ? 2 : 0,
                order.umask(),
                false)
            + ":"
            + inode);
    return attr;
  }
}
