package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrBuilder;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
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
  private final Listings listings;
  private final Creation creation;
  private final Pruning pruning;

  /** What one clone goes by. Without {@code preserve}, the copies are the caller's and new. */
  record Order(Caller caller, boolean preserve, int umask, LongConsumer progress) {}

  private record Pair(long source, long copy) {}

  Cloning(Context context, Listings listings, Creation creation, Pruning pruning) {
    this.context = context;
    this.listings = listings;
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
      var pending = new ArrayDeque<>(List.of(new Pair(source, inode)));
      while (!pending.isEmpty()) {
        Pair pair = pending.pop();
        listings.forEachPage(
            pair.source(),
            ENTRIES_PER_COMMIT,
            true,
            items -> pending.addAll(copyEntries(order, pair, items)));
      }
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

  /** Returns the subdirectories, which are still to be filled. */
  private List<Pair> copyEntries(Order order, Pair pair, List<Listings.Item> items)
      throws FsException {
    var inodes = new ArrayList<Long>();
    var queries = new ArrayList<Query<?>>();
    for (Listings.Item item : items) {
      inodes.add(context.ids().inode());
      long source = item.entry().inode();
      queries.add(new Group.Xattrs(source));
      if (item.entry().type() == FileType.SYMLINK) {
        queries.add(new Key.Symlink(source));
      } else if (item.attr() != null && item.attr().isFile() && item.attr().length() > 0) {
        queries.add(new Key.Chunk(source, 0));
      }
    }
    List<Pair> subdirectories =
        context
            .transactions()
            .call(txn -> {
              txn.refresh(queries);
              Attr parent = txn.directory(pair.copy());
              var below = new ArrayList<Pair>();
              for (int i = 0; i < items.size(); i++) {
                long source = items.get(i).entry().inode();
                var edge = new Key.Edge(pair.copy(), items.get(i).name());
                // A file may be gone by now, and a scan may give a name twice.
                if (txn.peek(new Key.Inode(source)) != null && txn.assume(edge, null) == null) {
                  var node =
                      new Node(inodes.get(i), copyInode(txn, order, source, edge, inodes.get(i)));
                  creation.addEntry(txn, edge, node);
                  if (node.attr().isDirectory()) {
                    below.add(new Pair(source, node.inode()));
                  }
                }
              }
              if (!below.isEmpty()) {
                txn.write(
                    new Write.Patch(new Key.Inode(pair.copy()), Set.of(), parent, below.size()));
              }
              return below;
            });
    order.progress().accept(items.size());
    return subdirectories;
  }

  private Attr copyInode(Transaction txn, Order order, long source, Key.Edge edge, long inode)
      throws FsException {
    Attr original = txn.inode(source, Set.of());
    // A busy directory changes all the time, but only a file's attr must agree with what is copied.
    original = original.isDirectory() ? txn.directory(source) : txn.inode(source);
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
    txn.peekMembers(new Group.Xattrs(source))
        .forEach((key, value) -> {
          if (caller.isRoot() || key.name().startsWith(Xattrs.USER)) {
            txn.put(new Key.Xattr(inode, key.name()), value);
          }
        });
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
