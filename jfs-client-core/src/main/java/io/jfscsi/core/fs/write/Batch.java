package io.jfscsi.core.fs.write;

import io.jfscsi.core.cache.Block;
import io.jfscsi.core.fs.state.Crashes;
import io.jfscsi.core.fs.state.Table;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.Lane;
import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Slices;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Time;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Writes to one file that are committed together. Scattered writes share a slice, so they cost a
 * few large uploads rather than one each. A batch of appends holds nothing else; its offsets count
 * from 0, and only its commit gives it a place in the file. Its writer's lock guards it.
 */
final class Batch {
  static final long NO_APPENDS = -1;

  private static final int MAX_EXTENTS = 4096;
  private static final int MAX_STREAMS = 8;
  private static final int STREAM_WRITE_BYTES = 128 << 10;
  private static final long SECOND = 1_000_000_000;

  private final Journal journal;
  private final int row;
  private final int blockBytes;
  private final Map<Long, PendingSlice> slices = new LinkedHashMap<>();

  /** In the order of writing. The sizes of their slices are not filled in. */
  private final List<Contents.Placed> extents = new ArrayList<>();

  private final List<Integer> extentRows = new ArrayList<>();
  private final long openedAt = System.nanoTime();
  private long writtenAt = openedAt;
  private long writtenBytes;
  private long end;
  boolean sealed;

  Batch(Journal journal, int row, int blockBytes) {
    this.journal = journal;
    this.row = row;
    this.blockBytes = blockBytes;
  }

  long serial() {
    return journal.batches.get(row, 0);
  }

  long inode() {
    return journal.batches.get(row, 1);
  }

  int tier() {
    return (int) journal.batches.get(row, 2);
  }

  Time mtime() {
    long nanos = journal.batches.get(row, 3);
    return new Time(nanos / SECOND, (int) (nanos % SECOND));
  }

  boolean appends() {
    return expectedOffset() != NO_APPENDS;
  }

  /** Where this client took the file to end when the batch began, or {@link #NO_APPENDS}. */
  long expectedOffset() {
    return journal.batches.get(row, 4);
  }

  Lane lane() {
    return journal.lane(row);
  }

  /** The offset after the furthest byte written. */
  long end() {
    return end;
  }

  /** The slice that a write should go to, or null if it deserves a new one. */
  @Nullable PendingSlice sliceFor(long offset, long length) {
    for (PendingSlice slice : slices.values()) {
      if (slice.nextOffset == offset) {
        return slice;
      }
    }
    boolean newStream = length >= STREAM_WRITE_BYTES && slices.size() < MAX_STREAMS;
    return newStream || extents.isEmpty() ? null : slices.get(extents.getLast().slice().id());
  }

  PendingSlice slice(long id) {
    return slices.computeIfAbsent(id, PendingSlice::new);
  }

  /** Adds as much as fits in the slice's last block and in the file's chunk, and tells how much. */
  int add(PendingSlice slice, long offset, MemorySegment data, Frames frames) {
    int within = slice.sizeBytes % blockBytes;
    int index = slice.sizeBytes / blockBytes;
    int position = (int) (offset % Slice.CHUNK_BYTES);
    int length =
        (int)
            Math.min(data.byteSize(), Math.min(blockBytes - within, Slice.CHUNK_BYTES - position));
    PendingSlice.Unsent block = slice.unsent.get(index);
    if (block == null) {
      int frame = frames.take(index > 0 || length >= 2 * STREAM_WRITE_BYTES);
      block =
          new PendingSlice.Unsent(
              slice, index, frame, journal.blocks.add(serial(), slice.id, index, frame));
      slice.unsent.put(index, block);
    }
    frames.grow(block.frame, within + length);
    MemorySegment.copy(data, 0, frames.slice(block.frame, within, length), 0, length);
    Time now = Time.now();
    journal.batches.set(row, 3, now.seconds() * SECOND + now.nanos());
    Crashes.at(Crashes.Step.BYTES_COPIED);
    if (position > 0
        && slice.sizeBytes > 0
        && slice.nextOffset == offset
        && extents.getLast().slice().id() == slice.id) {
      Slice last = extents.removeLast().slice();
      journal.extents.set(extentRows.getLast(), 5, last.length() + length);
      note(slice, offset - last.length(), last.offset(), last.length() + length);
    } else {
      extentRows.add(
          journal.extents.add(serial(), extents.size(), slice.id, offset, slice.sizeBytes, length));
      note(slice, offset, slice.sizeBytes, length);
    }
    Crashes.at(Crashes.Step.EXTENT_RECORDED);
    writtenAt = System.nanoTime();
    writtenBytes += length;
    return length;
  }

  private void note(PendingSlice slice, long offset, int sliceOffset, int length) {
    extents.add(
        new Contents.Placed(
            (int) (offset / Slice.CHUNK_BYTES),
            new Slice((int) (offset % Slice.CHUNK_BYTES), slice.id, 0, sliceOffset, length)));
    slice.sizeBytes = sliceOffset + length;
    slice.nextOffset = offset + length;
    end = Math.max(end, slice.nextOffset);
  }

  void recoverExtent(int extentRow) {
    Table table = journal.extents;
    extentRows.add(extentRow);
    note(
        slice(table.get(extentRow, 2)),
        table.get(extentRow, 3),
        (int) table.get(extentRow, 4),
        (int) table.get(extentRow, 5));
  }

  /** False for a block that no extent had come to name. */
  boolean recoverBlock(int blockRow, Frames frames) {
    PendingSlice slice = slices.get(journal.blocks.get(blockRow, 1));
    int index = (int) journal.blocks.get(blockRow, 2);
    if (slice == null || (long) index * blockBytes >= slice.sizeBytes) {
      return false;
    }
    var block =
        new PendingSlice.Unsent(slice, index, (int) journal.blocks.get(blockRow, 3), blockRow);
    slice.unsent.put(index, block);
    frames.adopt(block.frame, block(block).sizeBytes());
    return true;
  }

  Block block(PendingSlice.Unsent unsent) {
    return Block.at(unsent.slice.id, unsent.slice.sizeBytes, unsent.index * blockBytes, blockBytes);
  }

  /** Whether the slice just written to is complete, or the commit as large as one should be. */
  boolean isFull(PendingSlice slice) {
    boolean streamAtChunkEnd =
        slice.nextOffset % Slice.CHUNK_BYTES == 0
            && extents.getLast().slice().length() >= STREAM_WRITE_BYTES;
    return streamAtChunkEnd
        || slice.sizeBytes == Slice.CHUNK_BYTES
        || extents.size() >= MAX_EXTENTS;
  }

  /**
   * After a second's rest; or after five of writing, and one more for each MiB so that a stream
   * keeps its slices whole.
   */
  boolean isDue(long now) {
    return now - writtenAt > SECOND || now - openedAt > (5 + (writtenBytes >> 20)) * SECOND;
  }

  List<PendingSlice.Unsent> unsent() {
    var all = new ArrayList<PendingSlice.Unsent>();
    slices.values().forEach(slice -> all.addAll(slice.unsent.values()));
    return all;
  }

  /** Adds, oldest first, the extents that reach into a range of a chunk. */
  void collect(int chunk, int from, int to, List<Slice> into, Map<Long, PendingSlice> owners) {
    for (Contents.Placed extent : extents) {
      if (extent.index() == chunk
          && extent.slice().position() < to
          && extent.slice().end() > from) {
        into.add(extent.slice());
      }
    }
    owners.putAll(slices);
  }

  /** The fewest records that say what the extents say. */
  List<Contents.Placed> records() {
    var byChunk = new TreeMap<Integer, List<Slice>>();
    extents.forEach(extent ->
        byChunk.computeIfAbsent(extent.index(), _ -> new ArrayList<>()).add(extent.slice()));
    var records = new ArrayList<Contents.Placed>();
    byChunk.forEach((index, written) -> {
      for (Slice piece : Slices.joined(Overlay.visible(written))) {
        if (!piece.isHole()) {
          records.add(
              new Contents.Placed(
                  index,
                  new Slice(
                      piece.position(),
                      piece.id(),
                      slice(piece.id()).sizeBytes,
                      piece.offset(),
                      piece.length())));
        }
      }
    });
    return records;
  }

  /** Its slices, but for those that the records name. */
  List<StoredSlice> slicesOutside(List<Contents.Placed> records) {
    var unused = new HashMap<>(slices);
    records.forEach(record -> unused.remove(record.slice().id()));
    var stored = new ArrayList<StoredSlice>();
    unused.values().forEach(slice -> stored.add(new StoredSlice(slice.id, slice.sizeBytes)));
    return stored;
  }

  /** Takes the batch out of the journal. Its unsent blocks are the caller's to free. */
  void erase() {
    journal.batches.remove(row);
    Crashes.at(Crashes.Step.BATCH_ENDED);
    extentRows.forEach(journal.extents::remove);
  }
}
