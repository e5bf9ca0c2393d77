package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Check;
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
import org.jspecify.annotations.Nullable;

/**
 * Copies trees by reference. A directory is built aside and attached whole; one that is left
 * unfinished is listed as detached, for cleanup. Each file is copied as it was at one moment.
 */
final class Cloning {
  private static final int ENTRIES_PER_COMMIT = 200;

  /** A commit ends once it has so many. A file with more chunks gets a commit of its own. */
  private static final int SLICES_PER_COMMIT = 500;

  /** One commit copies a whole file, and takes about 1.5 KiB of heap for each slice. */
  private static final long MOST_SLICES_OF_A_FILE = Runtime.getRuntime().maxMemory() / 4096;

  /** Held while such a file is copied. */
  private static final Object LARGE_FILE = new Object();

  private final Context context;

  private final Creation creation;
  private final Pruning pruning;

  /** What one clone goes by. Without {@code preserve}, the copies are the caller's and new. */
  record Order(Caller caller, boolean preserve, int umask, LongConsumer progress) {}

  /** A directory, its copy, and where its listing goes on. */
  private record Pair(long source, long copy, Bytes cursor) {}

  private record Made(Attr attr, int slices) {}

  /** The subdirectories are still to be filled. */
  private record Copied(int entries, List<Pair> subdirectories) {}

  Cloning(Context context, Creation creation, Pruning pruning) {
    this.context = context;

    this.creation = creation;
    this.pruning = pruning;
  }

  Node copy(Order order, long source, Key.Edge target) throws FsException {
    long inode = context.ids().inode();
    Transactions.Body<Node> start =
        txn -> {
          Attr parent = creation.requireFree(txn, order.caller(), target);
          if (Inodes.isTrash(source)) {
            throw Access.denied("the trash's own directories cannot be cloned");
          }
          var node = new Node(inode, copyInode(txn, order, source, target, inode).attr());
          if (node.attr().isDirectory()) {
            txn.put(new Key.Detached(inode), txn.now.seconds());
          } else {
            attach(txn, target, parent, node);
          }
          return node;
        };
    Node top =
        isLarge(context.records().fetch(new Key.Inode(source)))
            ? callAlone(start)
            : context.transactions().call(start);
    order.progress().accept(1);
    if (!top.attr().isDirectory()) {
      return top;
    }
    try {
      fill(order, new Pair(source, inode, Bytes.EMPTY));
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
        if (pair == null) {
          continue;
        }
        Page<Key.Edge, Entry> page =
            context
                .engine()
                .scan(new Group.Entries(pair.source()), pair.cursor(), ENTRIES_PER_COMMIT);
        // Subdirectories go ahead of the next page, so that few of them wait.
        if (page.next() instanceof Bytes next) {
          pending.add(new Pair(pair.source(), pair.copy(), next));
        }
        boolean whole = pair.cursor().length() == 0 && page.next() == null;
        if (!page.rows().isEmpty()) {
          commits.start(() -> copyPage(order, pair, List.copyOf(page.rows().entrySet()), whole));
        }
      }
    }
  }

  private static boolean isLarge(@Nullable Attr attr) {
    return attr != null && Chunks.countFor(attr.length()) > SLICES_PER_COMMIT;
  }

  private <T> T callAlone(Transactions.Body<T> body) throws FsException {
    synchronized (LARGE_FILE) {
      return context.transactions().callInBulk(body);
    }
  }

  /** Unless the page is the {@code whole} directory, a name may come twice. */
  private Copied copyPage(
      Order order, Pair pair, List<Map.Entry<Key.Edge, Entry>> page, boolean whole)
      throws FsException {
    var subdirectories = new ArrayList<Pair>();
    for (int done = 0; done < page.size(); ) {
      var rest = page.subList(done, page.size());
      Copied some =
          context
              .transactions()
              .callInBulk(txn -> copyEntries(txn, order, pair, rest, whole, false));
      if (some.entries() == 0) {
        some = callAlone(txn -> copyEntries(txn, order, pair, rest.subList(0, 1), whole, true));
      }
      done += some.entries();
      subdirectories.addAll(some.subdirectories());
    }
    return new Copied(page.size(), subdirectories);
  }

  /** Takes as many of the entries as fit a commit, and a large file only if it is {@code alone}. */
  private Copied copyEntries(
      Transaction txn,
      Order order,
      Pair pair,
      List<Map.Entry<Key.Edge, Entry>> rows,
      boolean whole,
      boolean alone)
      throws FsException {
    int fitting = fetch(txn, pair, rows);
    Attr parent = txn.directory(pair.copy());
    var below = new ArrayList<Pair>();
    int taken = 0;
    for (int slices = 0; taken < fitting && slices < SLICES_PER_COMMIT; taken++) {
      long source = currentInode(txn, rows.get(taken));
      Attr original = source == 0 ? null : txn.peek(new Key.Inode(source));
      if (!alone && isLarge(original)) {
        break;
      }
      var edge = new Key.Edge(pair.copy(), rows.get(taken).getKey().name());
      if (original != null && (whole || txn.assume(edge, null) == null)) {
        long inode = context.ids().inode();
        Made made = copyInode(txn, order, source, edge, inode);
        creation.addEntry(txn, edge, new Node(inode, made.attr()));
        slices += made.slices();
        if (made.attr().isDirectory()) {
          below.add(new Pair(source, inode, Bytes.EMPTY));
        }
      }
    }
    if (!below.isEmpty()) {
      txn.write(new Write.Patch(new Key.Inode(pair.copy()), Set.of(), parent, below.size()));
    }
    return new Copied(taken, below);
  }

  /** Reads the records of the first entries in two round trips, and tells of how many. */
  private static int fetch(Transaction txn, Pair pair, List<Map.Entry<Key.Edge, Entry>> rows)
      throws FsException {
    var attrs = new ArrayList<>(List.of(new Key.Inode(pair.copy())));
    rows.forEach(row -> attrs.add(new Key.Inode(row.getValue().inode())));
    txn.refresh(attrs);
    var contents = new ArrayList<Query<?>>();
    int count = 0;
    for (long chunks = 0; count < rows.size() && chunks < SLICES_PER_COMMIT; count++) {
      long inode = rows.get(count).getValue().inode();
      Attr attr = txn.peek(new Key.Inode(inode));
      contents.add(new Group.Xattrs(inode));
      if (attr != null && attr.type() == FileType.SYMLINK) {
        contents.add(new Key.Symlink(inode));
      } else if (attr != null && attr.isFile() && !isLarge(attr)) {
        for (int index = 0; index < Chunks.countFor(attr.length()); index++, chunks++) {
          contents.add(new Key.Chunk(inode, index));
        }
      }
    }
    txn.refresh(contents);
    return count;
  }

  /** What a listed name leads to, or 0. Since the listing it may have been removed or replaced. */
  private static long currentInode(Transaction txn, Map.Entry<Key.Edge, Entry> row)
      throws FsException {
    if (txn.peek(new Key.Inode(row.getValue().inode())) != null) {
      return row.getValue().inode();
    }
    Entry now = txn.peek(row.getKey());
    txn.check(new Check.Equal<>(row.getKey(), now));
    return now == null ? 0 : now.inode();
  }

  private Made copyInode(Transaction txn, Order order, long source, Key.Edge edge, long inode)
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
    int slices = attr.isFile() ? copyChunks(txn, source, inode, attr.length(), edge.name()) : 0;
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
    return new Made(attr, slices);
  }

  private int copyChunks(Transaction txn, long source, long inode, long length, Bytes name)
      throws FsException {
    List<Key.Chunk> keys = Chunks.candidates(context.engine(), source, 0, Chunks.countFor(length));
    int count = 0;
    if (keys.size() <= MOST_SLICES_OF_A_FILE) {
      txn.need(keys);
      for (Key.Chunk key : keys) {
        List<Slice> slices = txn.chunk(key);
        count += slices.size();
        if (!slices.isEmpty() && count <= MOST_SLICES_OF_A_FILE) {
          Chunks.share(txn, new Key.Chunk(inode, key.index()), slices);
        }
      }
    }
    if (Math.max(keys.size(), count) > MOST_SLICES_OF_A_FILE) {
      throw new FsException(
          Errno.EFBIG,
          "'" + name + "' has too many slices to clone within this client's memory limit");
    }
    return count;
  }
}
