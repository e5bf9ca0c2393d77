package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Usage;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;

/** Counts what directories hold, from their entries. Inodes are stored numbers. */
final class Census {
  private static final int PAGE = 1000;

  private final Context context;
  private final Listings listings;

  Census(Context context, Listings listings) {
    this.context = context;
    this.listings = listings;
  }

  /** The usage of a directory's own entries. Its subdirectories go to the consumer. */
  Usage entries(long directory, LongConsumer subdirectories) throws FsException {
    var sum = new AtomicReference<>(Usage.NONE);
    listings.forEachPage(
        directory,
        PAGE,
        true,
        items -> {
          for (Listings.Item item : items) {
            Attr attr = item.attr();
            if (attr != null) {
              sum.accumulateAndGet(Usage.of(attr), Usage::plus);
              if (attr.isDirectory()) {
                subdirectories.accept(item.entry().inode());
              }
            }
          }
        });
    return Objects.requireNonNull(sum.get());
  }

  /** The usage of everything below a directory, a hard link once for each name. */
  Usage below(long top) throws FsException {
    Usage sum = Usage.NONE;
    var pending = new ArrayDeque<>(List.of(top));
    while (!pending.isEmpty()) {
      sum = sum.plus(entries(pending.pop(), pending::push));
    }
    return sum;
  }

  /** Stores a directory's stats anew. Tells whether it held still for long enough. */
  boolean recount(long directory) throws FsException {
    var key = new Key.Inode(directory);
    Attr before = context.records().fetch(key);
    Usage usage = entries(directory, subdirectory -> {});
    return before == null
        || context
            .transactions()
            .call(txn -> {
              if (!before.equals(txn.read(key))) {
                return false;
              }
              txn.put(new Key.DirStat(directory), usage);
              txn.log(() ->
                  Changelog.call(
                      "DIRSTAT", directory, usage.length(), usage.space(), usage.inodes()));
              return true;
            });
  }
}
