package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Removes whole trees, many entries to a commit. An interrupted removal leaves a smaller, sound
 * tree.
 */
final class Pruning {
  private static final int ENTRIES_PER_COMMIT = 200;

  /** Directories further above the current one forget their page, and are listed anew later. */
  private static final int LEVELS_WITH_PAGES = 16;

  /** How often a directory is listed again because others keep adding to it. */
  private static final int MAX_PASSES = 100;

  /**
   * A directory being emptied, with the subdirectories of its current page that are still to be.
   */
  private static final class Level {
    final long directory;
    final Deque<Long> pending = new ArrayDeque<>();
    List<Map.Entry<Key.Edge, Entry>> page = List.of();
    boolean pageHasDirectories;
    @Nullable Bytes cursor = Bytes.EMPTY;

    Level(long directory) {
      this.directory = directory;
    }
  }

  private final Context context;

  private final Removal removal;

  Pruning(Context context, Removal removal) {
    this.context = context;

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
    var levels = new ArrayList<>(List.of(new Level(top)));
    try (var commits = new Pipeline<Integer>(Pipeline.WIDTH, progress::accept)) {
      while (!levels.isEmpty()) {
        Level level = levels.getLast();
        if (!level.pending.isEmpty()) {
          levels.add(new Level(level.pending.pop()));
          int far = levels.size() - 1 - LEVELS_WITH_PAGES;
          if (far >= 0) {
            levels.set(far, new Level(levels.get(far).directory));
          }
          continue;
        }
        if (level.pageHasDirectories) {
          commits.awaitAll();
        }
        for (int from = 0; from < level.page.size(); from += ENTRIES_PER_COMMIT) {
          var batch =
              level.page.subList(from, Math.min(level.page.size(), from + ENTRIES_PER_COMMIT));
          commits.start(() -> removeAll(caller, batch, skipTrash));
          context.reclaimer().awaitRoom();
        }
        if (level.cursor == null) {
          levels.removeLast();
        } else {
          readPage(caller, level, level.cursor);
        }
      }
      commits.awaitAll();
    }
  }

  private void readPage(Caller caller, Level level, Bytes cursor) throws FsException {
    Page<Key.Edge, Entry> page =
        context.engine().scan(new Group.Entries(level.directory), cursor, ENTRIES_PER_COMMIT);
    level.page = List.copyOf(page.rows().entrySet());
    level.cursor = page.next();
    var below = new ArrayList<Key.Inode>();
    for (Entry entry : page.rows().values()) {
      if (entry.type() == FileType.DIRECTORY) {
        below.add(new Key.Inode(entry.inode()));
      }
    }
    level.pageHasDirectories = !below.isEmpty();
    Values attrs = context.records().fetchPastCache(below);
    for (Key.Inode key : below) {
      if (attrs.get(key) instanceof Attr attr) {
        context.access().require(caller, attr, Access.READ);
        Access.requireUnprotected(attr);
      }
      level.pending.add(key.inode());
    }
  }

  /** Takes entries of one directory, and returns how many were still there. */
  private int removeAll(Caller caller, List<Map.Entry<Key.Edge, Entry>> batch, boolean skipTrash)
      throws FsException {
    var inodes = new ArrayList<>(List.of(new Key.Inode(batch.getFirst().getKey().parent())));
    batch.forEach(row -> inodes.add(new Key.Inode(row.getValue().inode())));
    return context
        .transactions()
        .callInBulk(txn -> {
          txn.refresh(inodes);
          int count = 0;
          for (Map.Entry<Key.Edge, Entry> row : batch) {
            Entry entry = txn.assume(row.getKey(), row.getValue());
            if (entry != null) {
              removal.remove(
                  txn, caller, row.getKey(), entry.type() == FileType.DIRECTORY, skipTrash);
              count++;
            }
          }
          return count;
        });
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
