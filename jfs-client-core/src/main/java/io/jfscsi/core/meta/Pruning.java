package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Node;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Removes whole trees, many entries to a commit. An interrupted removal leaves a smaller, sound
 * tree.
 */
final class Pruning {
  private static final int ENTRIES_PER_COMMIT = 200;

  /** How often a directory is listed again because others keep adding to it. */
  private static final int MAX_PASSES = 100;

  /**
   * A directory being emptied, with the subdirectories of its current page that are still to be.
   */
  private static final class Level {
    final long directory;
    final Deque<Listings.Item> pending = new ArrayDeque<>();
    List<Listings.Item> page = List.of();
    @Nullable Bytes cursor = Bytes.EMPTY;

    Level(long directory) {
      this.directory = directory;
    }
  }

  private final Context context;
  private final Listings listings;
  private final Removal removal;

  Pruning(Context context, Listings listings, Removal removal) {
    this.context = context;
    this.listings = listings;
    this.removal = removal;
  }

  void remove(Caller caller, Key.Edge edge, boolean skipTrash, LongConsumer progress)
      throws FsException {
    for (int pass = 1; ; pass++) {
      Entry entry = context.records().fetch(edge);
      if (entry == null) {
        throw Names.missing(edge.name());
      }
      boolean directory = entry.type() == FileType.DIRECTORY;
      try {
        try {
          // This comes first so that a caller who may not remove the top does not empty it either.
          context
              .transactions()
              .call(txn -> removal.remove(txn, caller, edge, directory, skipTrash));
          progress.accept(1);
          return;
        } catch (FsException e) {
          requireErrno(e, Errno.ENOTEMPTY);
        }
        empty(caller, entry.inode(), skipTrash, progress);
      } catch (FsException e) {
        requireErrno(e, Errno.ENOTEMPTY, Errno.ESTALE);
      }
      if (pass == MAX_PASSES) {
        throw new FsException(
            Errno.ENOTEMPTY, "'" + edge.name() + "' is being filled as fast as it is emptied");
      }
    }
  }

  private static void requireErrno(FsException e, Errno... expected) throws FsException {
    if (!Arrays.asList(expected).contains(e.errno())) {
      throw e;
    }
  }

  /**
   * One pass over everything below a directory. It keeps its own stack, as trees can be deeper than
   * the JVM's.
   */
  void empty(Caller caller, long top, boolean skipTrash, LongConsumer progress) throws FsException {
    var levels = new ArrayDeque<>(List.of(new Level(top)));
    while (!levels.isEmpty()) {
      Level level = levels.getFirst();
      if (!level.pending.isEmpty()) {
        Listings.Item below = level.pending.pop();
        if (below.attr() != null) {
          context.access().require(caller, below.attr(), Access.READ);
          Access.requireUnprotected(below.attr());
        }
        levels.push(new Level(below.entry().inode()));
        continue;
      }
      removeAll(caller, level.directory, level.page, skipTrash, progress);
      if (level.cursor == null) {
        levels.pop();
        continue;
      }
      Listings.Batch batch = listings.read(level.directory, level.cursor, ENTRIES_PER_COMMIT, true);
      level.page = batch.items();
      level.cursor = batch.next();
      level.page.stream()
          .filter(item -> item.entry().type() == FileType.DIRECTORY)
          .forEach(level.pending::add);
    }
  }

  private void removeAll(
      Caller caller,
      long directory,
      List<Listings.Item> items,
      boolean skipTrash,
      LongConsumer progress)
      throws FsException {
    for (int from = 0; from < items.size(); from += ENTRIES_PER_COMMIT) {
      List<Listings.Item> batch =
          items.subList(from, Math.min(items.size(), from + ENTRIES_PER_COMMIT));
      int removed =
          context
              .transactions()
              .call(txn -> {
                txn.refresh(
                    batch.stream()
                        .filter(item -> item.entry().type() == FileType.DIRECTORY)
                        .map(item -> new Key.Inode(item.entry().inode()))
                        .toList());
                int count = 0;
                for (Listings.Item item : batch) {
                  var edge = new Key.Edge(directory, item.name());
                  Entry entry = txn.assume(edge, item.entry());
                  if (entry != null) {
                    removal.remove(
                        txn, caller, edge, entry.type() == FileType.DIRECTORY, skipTrash);
                    count++;
                  }
                }
                return count;
              });
      progress.accept(removed);
      context.reclaimer().awaitRoom();
    }
  }

  /** Removes an unfinished clone, unless it has been attached or removed meanwhile. */
  void discard(long top, LongConsumer progress) throws FsException {
    var detached = new Key.Detached(top);
    if (context.engine().get(detached) == null) {
      return;
    }
    empty(Caller.ROOT, top, true, progress);
    context
        .transactions()
        .run(txn -> {
          if (txn.read(detached) != null) {
            Attr attr = txn.read(new Key.Inode(top));
            if (attr != null) {
              txn.requireEmpty(top);
              removal.drop(txn, attr.parent(), new Node(top, attr));
            }
            txn.delete(detached);
            txn.log(() -> Changelog.call("CLEANUP", top));
          }
        });
  }
}
