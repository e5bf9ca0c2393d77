package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Inodes;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads a directory whole once its names keep being asked for one by one. That fills the cache for
 * the lookups to come, and tells which names it lacks for as long as nobody else changes it.
 */
final class Folders {
  private static final int FIRST_LOAD_AFTER = 8;

  /** A load reads at most this many entries for each lookup that led to it, so waste is bounded. */
  private static final int ENTRIES_PER_LOOKUP = 256;

  private static final int PAGE = 2000;
  private static final int FILTER_BITS = 1 << 18;

  private static final class Folder {
    int lookups;
    int loadAfter = FIRST_LOAD_AFTER;

    /** A Bloom filter of every name that the directory may have. */
    @Nullable BitSet names;

    /** When the listing began that filled the filter, or 0 if it is not complete. */
    long completeSince;
  }

  private final Context context;
  private final Listings listings;
  private final Lru<Long, Folder> folders = new Lru<>(256);

  Folders(Context context, Listings listings) {
    this.context = context;
    this.listings = listings;
  }

  /** Notes a lookup that had to ask the engine. */
  void asked(long directory, boolean found) throws FsException {
    if (context.options().cacheTime().isZero()
        || Inodes.isTrash(directory)
        || (!found && !context.cache().isTrusted())) {
      return;
    }
    Folder folder = folder(directory);
    long budget;
    synchronized (folder) {
      if (++folder.lookups != folder.loadAfter) {
        return;
      }
      budget = Math.min(RecordCache.CAPACITY / 4, (long) folder.lookups * ENTRIES_PER_LOOKUP);
      folder.completeSince = 0;
      folder.names = new BitSet(FILTER_BITS);
    }
    long began = context.cache().now();
    Bytes cursor = Bytes.EMPTY;
    for (; cursor != null && budget > 0; budget -= PAGE) {
      Listings.Batch batch = listings.read(directory, cursor, PAGE, found);
      batch.items().forEach(item -> add(folder, item.name()));
      cursor = batch.next();
    }
    synchronized (folder) {
      folder.completeSince = cursor == null ? began : 0;
      // A directory that others keep changing, or that is too large, is read ever more seldom.
      folder.loadAfter = 4 * folder.lookups;
    }
  }

  private Folder folder(long directory) {
    synchronized (folders) {
      Folder folder = Objects.requireNonNullElseGet(folders.get(directory), Folder::new);
      folders.put(directory, folder);
      return folder;
    }
  }

  /** Starts with an empty filter for a directory that this transaction makes. */
  void making(Transaction txn, long directory) {
    if (!context.cache().isTrusted()) {
      return;
    }
    var folder = new Folder();
    folder.names = new BitSet();
    folders.put(directory, folder);
    // The check cannot fail. It has the engine report changes to the entries from the start.
    txn.check(new Check.Empty(new Group.Entries(directory)));
    long began = context.cache().now();
    txn.onApplied(_ -> {
      synchronized (folder) {
        folder.completeSince = began;
      }
    });
  }

  void mayHave(Key.Edge edge) {
    Folder folder = folders.get(edge.parent());
    if (folder != null) {
      add(folder, edge.name());
    }
  }

  boolean lacks(Key.Edge edge) {
    Folder folder = folders.get(edge.parent());
    if (folder == null) {
      return false;
    }
    synchronized (folder) {
      return folder.names != null
          && context
              .cache()
              .entriesUnchanged(edge.parent(), folder.completeSince, context.options().cacheTime())
          && !(folder.names.get(bit(edge.name(), 0)) && folder.names.get(bit(edge.name(), 1)));
    }
  }

  private static void add(Folder folder, Bytes name) {
    synchronized (folder) {
      if (folder.names != null) {
        folder.names.set(bit(name, 0));
        folder.names.set(bit(name, 1));
      }
    }
  }

  private static int bit(Bytes name, int which) {
    return (int) ((name.hashCode() * 0x9E37_79B9_7F4A_7C15L) >>> (28 + 18 * which))
        & (FILTER_BITS - 1);
  }
}
