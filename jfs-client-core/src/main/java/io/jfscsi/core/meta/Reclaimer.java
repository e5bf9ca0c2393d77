package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Frees the data that nothing refers to any more. Every step is recorded in the engine first, so
 * what this client leaves undone, the hourly jobs of any client finish.
 */
final class Reclaimer {
  private static final Logger LOG = LoggerFactory.getLogger(Reclaimer.class);
  private static final int MAX_QUEUED = 200_000;
  private static final int FILES_PER_COMMIT = 128;

  /** MySQL holds at most 64 KiB of delayed slices in a row. */
  private static final int MAX_DELAYED = 5_000;

  private final Engine engine;
  private final Transactions transactions;
  private final Session session;
  private final Ids ids;
  private final @Nullable SliceRemover remover;
  private final Backlog<Key.DeletedFile> files;
  private final Backlog<StoredSlice> slices;

  Reclaimer(
      Engine engine,
      Transactions transactions,
      Session session,
      Ids ids,
      @Nullable SliceRemover remover) {
    this.engine = engine;
    this.transactions = transactions;
    this.session = session;
    this.ids = ids;
    this.remover = remover;

    files = new Backlog<>("delete files", MAX_QUEUED, FILES_PER_COMMIT, this::purgeFiles);
    slices = new Backlog<>("delete slices", MAX_QUEUED, 1000, this::purgeSlices);
  }

  /** How many of the records name each slice. */
  static Map<StoredSlice, Integer> count(List<Slice> records) {
    return tally(records.stream().filter(record -> !record.isHole()).map(Slice::stored).toList());
  }

  private static Map<StoredSlice, Integer> tally(List<StoredSlice> stored) {
    // In order of id, so that SQL transactions lock the rows in the same order.
    var counts =
        new TreeMap<StoredSlice, Integer>(
            Comparator.comparingLong(StoredSlice::id).thenComparingInt(StoredSlice::sizeBytes));
    stored.forEach(slice -> counts.merge(slice, 1, Integer::sum));
    return counts;
  }

  void deleteFile(Transaction txn, Key.DeletedFile file) {
    txn.put(file, txn.now.seconds());
    txn.onApplied(applied -> files.offer(file));
  }

  /**
   * Gives up the references of records that a live file no longer has: after the trash's time if
   * there is one. They are filed under {@code successor}, a slice id of their own, or a new one if
   * 0.
   */
  void retire(Transaction txn, List<Slice> records, long successor) throws FsException {
    List<StoredSlice> stored =
        records.stream().filter(record -> !record.isHole()).map(Slice::stored).toList();
    if (session.setting().trashDays() == 0) {
      release(txn, stored);
      return;
    }
    for (int from = 0; from < stored.size(); from += MAX_DELAYED) {
      long id = from == 0 && successor != 0 ? successor : ids.slice();
      txn.put(
          new Key.DelayedSlices(id, txn.now.seconds()),
          stored.subList(from, Math.min(stored.size(), from + MAX_DELAYED)));
    }
  }

  /** Gives up one reference for each mention. */
  void release(Transaction txn, List<StoredSlice> stored) {
    Map<StoredSlice, Integer> counts = tally(stored);
    counts.forEach((slice, count) -> txn.write(new Write.Add(new Key.References(slice), -count)));
    // Without a result the slice is queued all the same: its count is read again before it is
    // deleted.
    txn.onApplied(applied ->
        counts.keySet().stream()
            .filter(slice -> applied.results().get(new Key.References(slice), 0L) <= 0)
            .forEach(slices::offer));
  }

  /** Marks an uploaded slice that no record will name. */
  void abandon(Transaction txn, StoredSlice slice) {
    txn.write(new Write.NewSlice(slice, 0));
    txn.onApplied(applied -> slices.offer(slice));
  }

  void purgeFiles(List<Key.DeletedFile> deleted) throws FsException {
    if (remover == null) {
      return;
    }
    var keys = new ArrayList<Key.Chunk>();
    for (Key.DeletedFile file : deleted) {
      keys.addAll(Chunks.candidates(engine, file.inode(), 0, Chunks.countFor(file.length())));
    }
    for (int from = 0; from == 0 || from < keys.size(); from += Chunks.BATCH) {
      List<Key.Chunk> batch = keys.subList(from, Math.min(keys.size(), from + Chunks.BATCH));
      boolean last = from + Chunks.BATCH >= keys.size();
      transactions.run(txn -> {
        txn.refresh(batch);
        var stored = new ArrayList<StoredSlice>();
        for (Key.Chunk key : batch) {
          List<Slice> records = txn.chunk(key);
          if (!records.isEmpty()) {
            records.stream()
                .filter(record -> !record.isHole())
                .forEach(record -> stored.add(record.stored()));
            txn.delete(key);
            txn.log(() -> Changelog.call("DELCHUNK", key.inode(), key.index()));
          }
        }
        release(txn, stored);
        if (last) {
          deleted.forEach(txn::delete);
        }
      });
    }
    slices.awaitRoom();
  }

  /** Deletes the blocks of those of the slices that are dead, and then their counts. */
  void purgeSlices(List<StoredSlice> suspects) throws FsException {
    if (remover == null) {
      return;
    }
    Values counts = engine.read(suspects.stream().map(Key.References::new).toList());
    List<StoredSlice> dead =
        suspects.stream()
            .distinct()
            .filter(slice -> counts.get(new Key.References(slice), 1L) <= 0)
            .toList();
    remover.remove(dead);
    transactions.run(txn ->
        dead.forEach(slice -> {
          txn.delete(new Key.References(slice));
          txn.log(() -> Changelog.call("DELETESLICE", slice.id(), slice.sizeBytes()));
        }));
  }

  /** Holds a mass deletion back, so that none of its data is left to the hourly jobs. */
  void awaitRoom() {
    files.awaitRoom();
  }

  /** Waits until all that is queued has been tried. Tells whether that happened in time. */
  boolean drain(Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    boolean drained = files.awaitEmpty(deadline) && slices.awaitEmpty(deadline);
    if (!drained) {
      LOG.info("some deleted data is left to the hourly cleanup");
    }
    return drained;
  }

  void close() {
    files.close();
    slices.close();
  }
}
