package io.jfscsi.core.fs.read;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.fs.write.WriteBuffer;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.volume.Volume;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Reads files: what is committed, under what this client has written since. */
public final class FileReader {
  private static final int MAX_TRIES = 20;
  private static final long STREAM_NANOS = 500_000_000;

  private final Metadata meta;
  private final BlockStore blocks;
  private final ChunkMaps maps;
  private final PieceReader pieces;
  private final WriteBuffer writes;
  private final Compactor compactor;
  private final long maxWindowBytes;

  /** When each stream last asked for more; they share the read buffer. */
  private final Map<Readahead, Long> streams = new ConcurrentHashMap<>();

  public FileReader(
      Volume volume,
      ChunkMaps maps,
      PieceReader pieces,
      WriteBuffer writes,
      Compactor compactor,
      long maxWindowBytes) {
    meta = volume.meta();
    blocks = volume.blocks();
    this.maps = maps;
    this.pieces = pieces;
    this.writes = writes;
    this.compactor = compactor;
    this.maxWindowBytes = maxWindowBytes;
  }

  /** Fills the segment, and returns the count, which is short only at the file's end. */
  public int read(long inode, Readahead readahead, long offset, MemorySegment into)
      throws FsException {
    int done = 0;
    while (done < into.byteSize()) {
      long wanted =
          Math.min(into.byteSize() - done, Slice.CHUNK_BYTES - (offset + done) % Slice.CHUNK_BYTES);
      int count = readInChunk(inode, readahead, offset + done, into.asSlice(done, wanted));
      done += count;
      if (count < wanted) {
        break;
      }
    }
    return done;
  }

  private int readInChunk(long inode, Readahead readahead, long offset, MemorySegment into)
      throws FsException {
    int index = (int) (offset / Slice.CHUNK_BYTES);
    int from = (int) (offset % Slice.CHUNK_BYTES);
    List<Slice> failed = null;
    for (int tries = 0; ; tries++) {
      WriteBuffer.Pending pending = writes.pending(inode);
      long pendingEnd = pending == null ? 0 : pending.end();
      List<Slice> rest =
          pending == null
              ? List.of(Slice.hole(from, (int) into.byteSize()))
              : writes.read(inode, index, from, into);
      Attr attr = meta.attributes().get(inode).attr();
      if (offset >= Math.max(attr.length(), pendingEnd)) {
        return 0;
      }
      ChunkMaps.View view =
          failed == null ? maps.get(inode, attr, index) : maps.fetch(inode, index);
      int count =
          (int) Math.clamp(Math.max(view.attr().length(), pendingEnd) - offset, 0, into.byteSize());
      var wanted = new ArrayList<Slice>(2);
      for (Slice piece : rest) {
        if (!piece.isHole()) {
          wanted.add(piece);
        } else if (piece.position() < from + count) {
          view.map().collect(piece.position(), Math.min(piece.end(), from + count), wanted);
        }
      }
      if (failed == null) {
        readAhead(inode, view.attr(), readahead, offset, count);
      }
      try {
        pieces.read(wanted, from, into);
        compactor.read(inode, index, view.map().records());
        return count;
      } catch (FsException e) {
        if (e.errno() != Errno.ENOENT) {
          throw e;
        }
        // Another client compacted or truncated the chunk, unless its list still names the block.
        if (wanted.equals(failed) || tries == MAX_TRIES) {
          throw new FsException(
              Errno.EIO,
              "inode " + inode + " has lost data at offset " + offset + ": " + e.getMessage(),
              e);
        }
        failed = wanted;
      }
    }
  }

  private void readAhead(long inode, Attr attr, Readahead readahead, long offset, int count)
      throws FsException {
    long share = blocks.readBufferBytes() * 3 / 4 / Math.max(1, streams.size());
    Readahead.Range range =
        readahead.advance(offset, count, Math.min(maxWindowBytes, share), blocks.blockSizeBytes());
    if (range == null || offset + count >= attr.length()) {
      return;
    }
    long now = System.nanoTime();
    streams.put(readahead, now);
    streams.values().removeIf(time -> now - time > STREAM_NANOS);
    for (long at = range.from(), end = Math.min(range.to(), attr.length()); at < end; ) {
      long start = at - at % Slice.CHUNK_BYTES;
      int to = (int) Math.min(Slice.CHUNK_BYTES, end - start);
      var ahead = new ArrayList<Slice>();
      maps.get(inode, attr, (int) (at / Slice.CHUNK_BYTES))
          .map()
          .collect((int) (at - start), to, ahead);
      int reached = pieces.prefetch(ahead);
      at = start + reached;
      if (reached < to) {
        readahead.stoppedAt(at);
        return;
      }
    }
  }

  /**
   * The first offset from this one that is in a hole, or in data; ENXIO as for lseek(2). Pending
   * writes must be committed first.
   */
  public long seek(long inode, long offset, boolean hole) throws FsException {
    Attr attr = meta.attributes().get(inode).attr();
    if (offset >= 0 && offset < attr.length()) {
      int first = (int) (offset / Slice.CHUNK_BYTES);
      // Looking for data, the chunks that have no list are skipped in bulk.
      Iterable<Integer> indexes =
          hole
              ? IntStream.range(first, (int) Math.ceilDiv(attr.length(), Slice.CHUNK_BYTES))
                  ::iterator
              : dataChunks(inode, attr, first);
      for (int index : indexes) {
        long start = (long) index * Slice.CHUNK_BYTES;
        var found = new ArrayList<Slice>();
        maps.get(inode, attr, index)
            .map()
            .collect(
                (int) Math.max(0, offset - start),
                (int) Math.min(Slice.CHUNK_BYTES, attr.length() - start),
                found);
        for (Slice piece : found) {
          if (piece.isHole() == hole) {
            return start + piece.position();
          }
        }
      }
      if (hole) {
        return attr.length();
      }
    }
    throw new FsException(Errno.ENXIO, "no data follows offset " + offset);
  }

  private List<Integer> dataChunks(long inode, Attr attr, int first) throws FsException {
    return meta.contents().chunkIndexes(inode, first, attr.length());
  }
}
