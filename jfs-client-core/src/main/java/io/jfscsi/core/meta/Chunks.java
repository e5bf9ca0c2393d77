package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Time;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * The steps that change a file's chunk lists. Each goes with a write of the inode, which JuiceFS
 * watches.
 */
public final class Chunks {
  /** Chunks that one commit frees, and that one round trip reads. */
  static final int BATCH = 512;

  /**
   * Beyond this many chunks (4 TiB) a file is probably sparse, and a scan is cheaper than asking
   * for each.
   */
  private static final int MAX_PROBED = 65_536;

  private final Context context;

  Chunks(Context context) {
    this.context = context;
  }

  static int indexOf(long offset) {
    return (int) (offset / Slice.CHUNK_BYTES);
  }

  static int positionOf(long offset) {
    return (int) (offset % Slice.CHUNK_BYTES);
  }

  static long startOf(long index) {
    return index * Slice.CHUNK_BYTES;
  }

  /** How many chunks a file of this length has. */
  public static long countFor(long length) {
    return Math.ceilDiv(length, Slice.CHUNK_BYTES);
  }

  /** Other clients keep cached pages while mtime holds, so a change of content never repeats it. */
  static Time newMtime(Attr old, Time time) {
    return time.equals(old.mtime()) ? time.next() : time;
  }

  /** The records that put a whole slice at an offset in a file. */
  static List<Contents.Placed> place(StoredSlice slice, long offset) {
    var records = new ArrayList<Contents.Placed>();
    for (int done = 0; done < slice.sizeBytes(); ) {
      int position = positionOf(offset + done);
      int length = Math.min(slice.sizeBytes() - done, Slice.CHUNK_BYTES - position);
      records.add(
          new Contents.Placed(
              indexOf(offset + done),
              new Slice(position, slice.id(), slice.sizeBytes(), done, length)));
      done += length;
    }
    return records;
  }

  static void requireFile(Attr attr) throws FsException {
    if (!attr.isFile()) {
      throw new FsException(attr.isDirectory() ? Errno.EISDIR : Errno.EINVAL, "not a regular file");
    }
  }

  static long requireEnd(long offset, long length) throws FsException {
    if (offset < 0 || length < 0) {
      throw new FsException(Errno.EINVAL, "a negative offset or length");
    }
    if (length >= Slice.FILE_LIMIT_BYTES - offset) {
      throw new FsException(Errno.EFBIG, "files end below 128 PiB");
    }
    return offset + length;
  }

  /**
   * The chunks from {@code first} up to {@code end} that may have a list, in order. Exact for long
   * ranges.
   */
  public static List<Key.Chunk> candidates(Engine engine, long inode, long first, long end)
      throws FsException {
    if (end - first <= BATCH) {
      return keys(inode, first, end);
    }
    var found = new TreeSet<Key.Chunk>(Comparator.comparingInt(Key.Chunk::index));
    if (end - first > MAX_PROBED) {
      engine.forEachPage(new Group.AllChunksOf(inode), rows -> found.addAll(rows.keySet()));
      found.removeIf(key -> key.index() < first || key.index() >= end);
    } else {
      for (long start = first; start < end; start += BATCH) {
        List<Key.Chunk> keys = keys(inode, start, Math.min(end, start + BATCH));
        Values values = engine.read(keys);
        keys.stream().filter(key -> values.get(key) != null).forEach(found::add);
      }
    }
    return List.copyOf(found);
  }

  private static List<Key.Chunk> keys(long inode, long first, long end) {
    return LongStream.range(first, end)
        .mapToObj(index -> new Key.Chunk(inode, (int) index))
        .toList();
  }

  /** The lengths, longest first, to pass through on the way to a shorter one. */
  List<Long> shrinkSteps(long inode, long oldLength, long length) throws FsException {
    List<Key.Chunk> cut =
        candidates(context.engine(), inode, countFor(Math.max(0, length)), countFor(oldLength));
    var steps = new ArrayList<Long>();
    for (int kept = cut.size() - BATCH; kept > 0; kept -= BATCH) {
      steps.add(startOf(cut.get(kept).index()));
    }
    return steps;
  }

  /**
   * Changes a file's length. What is cut off reads as zeros if the file grows again. Whole chunks
   * are freed rather than covered, because deleting the file later only reaches those below its
   * length.
   */
  void resize(Transaction txn, long inode, Attr old, long length) throws FsException {
    requireFile(old);
    requireEnd(length, 0);
    context.accounts().chargeResize(txn, inode, old, length);
    if (length >= old.length()) {
      return;
    }
    long kept = countFor(length);
    zero(txn, inode, length, Math.min(old.length(), startOf(kept)));
    List<Key.Chunk> cut = candidates(context.engine(), inode, kept, countFor(old.length()));
    txn.need(cut);
    var freed = new ArrayList<Slice>();
    for (Key.Chunk key : cut) {
      List<Slice> slices = txn.chunk(key);
      if (!slices.isEmpty()) {
        freed.addAll(slices);
        txn.delete(key);
      }
    }
    context.reclaimer().retire(txn, freed, 0);
  }

  /** Covers a range with holes. A chunk with no list is a hole already. */
  void zero(Transaction txn, long inode, long from, long to) throws FsException {
    if (from >= to) {
      return;
    }
    for (Key.Chunk key : candidates(context.engine(), inode, indexOf(from), countFor(to))) {
      long start = Math.max(from, startOf(key.index()));
      long end = Math.min(to, startOf(key.index() + 1L));
      txn.write(
          new Write.Append(key, List.of(Slice.hole(positionOf(start), (int) (end - start))), true));
    }
  }

  /** Appends records of slices that other records name already. */
  static void share(Transaction txn, Key.Chunk key, List<Slice> slices) {
    txn.write(new Write.Append(key, slices, false));
    Reclaimer.count(slices)
        .forEach((slice, count) -> txn.write(new Write.Add(new Key.References(slice), count)));
  }

  /** Stores the inode after a change to its content that reached {@code end}. */
  Attr modified(Transaction txn, long inode, Attr old, long end, Time mtime) throws FsException {
    long length = Math.max(old.length(), end);
    context.accounts().chargeResize(txn, inode, old, length);
    Attr attr = old.edit().length(length).mtime(newMtime(old, mtime)).ctime(txn.now).build();
    txn.put(new Key.Inode(inode), attr);
    return attr;
  }
}
