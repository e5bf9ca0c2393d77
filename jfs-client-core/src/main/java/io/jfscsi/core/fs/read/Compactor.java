package io.jfscsi.core.fs.read;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Recently;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Slices;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.threads.Pools;
import io.jfscsi.core.volume.Volume;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rewrites chunks of many records as one slice, so that lists stay short and reads need few
 * requests.
 */
public final class Compactor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);
  private static final Metric.Histogram SIZES =
      Metrics.bytes("compact_size_histogram_bytes", "Bytes written by a compaction");

  // The thresholds are JuiceFS's.
  private static final int AFTER_READ = 5;
  private static final int EVERY = 100;
  private static final int ALWAYS = 350;
  private static final int WRITER_WAITS = 2500;

  private static final int MAX_RECORDS = 8000;
  private static final int MAX_QUEUED = 1024;
  private static final int THREADS = 2;

  /** Shorter holes are written as zeros, which saves two records. */
  private static final int KEPT_HOLE_BYTES = 1 << 20;

  private final Volume volume;
  private final ChunkMaps maps;
  private final PieceReader pieces;
  private final ExecutorService workers = Pools.onDemand("compact", THREADS);
  private final Map<Key.Chunk, CompletableFuture<?>> queued = new ConcurrentHashMap<>();

  /**
   * Chunks that a read has lately had compacted. Each commit beside a reader would otherwise have
   * its chunk rewritten.
   */
  private final Recently<Key.Chunk> examined = new Recently<>(10_000, Duration.ofMinutes(1));

  private volatile boolean closed;

  public Compactor(Volume volume, ChunkMaps maps, PieceReader pieces) {
    this.volume = volume;
    this.maps = maps;
    this.pieces = pieces;
  }

  void read(long inode, int index, List<Slice> records) {
    if (records.size() >= AFTER_READ && !volume.meta().options().readOnly()) {
      var key = new Key.Chunk(inode, index);
      if (!examined.contains(key)) {
        examined.add(key);
        start(key);
      }
    }
  }

  /**
   * Hears that a commit added this many records to a list. Holds the writer back while the list is
   * far too long.
   */
  public void written(long inode, int index, int added, int total) {
    if (total > ALWAYS || total / EVERY > (total - added) / EVERY) {
      var key = new Key.Chunk(inode, index);
      start(key);
      CompletableFuture<?> running = queued.get(key);
      if (total >= WRITER_WAITS && running != null) {
        running.join();
      }
    }
  }

  private void start(Key.Chunk key) {
    var done = new CompletableFuture<Boolean>();
    if (closed || queued.size() >= MAX_QUEUED || queued.putIfAbsent(key, done) != null) {
      return;
    }
    workers.execute(() -> {
      try {
        if (!closed) {
          compact(key.inode(), key.index(), false);
        }
      } catch (FsException e) {
        LOG.atLevel(
                e.errno() == Errno.EIO ? org.slf4j.event.Level.WARN : org.slf4j.event.Level.DEBUG)
            .log("could not compact inode {}: {}", key.inode(), e.getMessage());
      } finally {
        queued.remove(key);
        done.complete(true);
      }
    });
  }

  /**
   * Compacts one chunk now. Unless {@code whole}, large leading records are left as they are. Tells
   * whether the list changed.
   */
  public boolean compact(long inode, int index, boolean whole) throws FsException {
    Contents contents = volume.meta().contents();
    Contents.ChunkView view = contents.chunk(inode, index);
    List<Slice> records = view.slices().subList(0, Math.min(MAX_RECORDS, view.slices().size()));
    int kept = whole ? 0 : worthKeeping(records);
    List<Slice> replaced = records.subList(kept, records.size());
    if (replaced.size() < 2) {
      return false;
    }
    List<Slice> visible =
        Slices.joined(
            Overlay.visible(
                records,
                replaced.stream().mapToInt(Slice::position).min().orElseThrow(),
                replaced.stream().mapToInt(Slice::end).max().orElseThrow()));
    var sources = new ArrayList<Slice>();
    var result = new ArrayList<Slice>();
    int size =
        visible.stream().filter(piece -> isCopied(piece, visible)).mapToInt(Slice::length).sum();
    long id = size == 0 ? 0 : contents.newSliceId();
    for (Slice piece : visible) {
      if (isCopied(piece, visible)) {
        int offset = sources.isEmpty() ? 0 : sources.getLast().end();
        sources.add(piece.movedTo(offset));
        result.add(new Slice(piece.position(), id, size, offset, piece.length()));
      } else if (kept > 0 || size == 0) {
        result.add(piece);
      }
    }
    List<Slice> compacted = Slices.joined(result);
    if (compacted.size() >= replaced.size()) {
      return false;
    }
    try {
      copy(sources, new StoredSlice(id, size), view.attr().tier());
    } catch (FsException e) {
      // Another compaction or a truncation got there first, and has deleted the sources.
      if (e.errno() == Errno.ENOENT
          && Collections.indexOfSubList(contents.chunk(inode, index).slices(), records) != 0) {
        return true;
      }
      throw e;
    }
    boolean changed = contents.replace(inode, index, records, kept, compacted);
    maps.forget(inode);
    SIZES.observe(size);
    return changed;
  }

  private static boolean isCopied(Slice piece, List<Slice> all) {
    return !piece.isHole()
        || (piece.length() < KEPT_HOLE_BYTES
            && !piece.equals(all.getFirst())
            && !piece.equals(all.getLast()));
  }

  /**
   * A leading record stays if it is large beside the rest and hardly overlaps it, as in a file that
   * grows by appends.
   */
  private static int worthKeeping(List<Slice> records) {
    int kept = 0;
    for (; kept < records.size() - 1; kept++) {
      Slice record = records.get(kept);
      List<Slice> rest = records.subList(kept + 1, records.size());
      int from = rest.stream().mapToInt(Slice::position).min().orElseThrow();
      int to = rest.stream().mapToInt(Slice::end).max().orElseThrow();
      int overlap = Math.min(to, record.end()) - Math.max(from, record.position());
      if (record.length() < 1 << 20
          || 4L * record.length() < to - from
          || overlap > record.length() / 4) {
        break;
      }
    }
    return kept;
  }

  /** Uploads the sources, whose positions are their offsets in the new slice. */
  private void copy(List<Slice> sources, StoredSlice target, int tier) throws FsException {
    BlockStore blocks = volume.blocks();
    var layout = new ChunkMap(sources);
    try (Arena arena = Arena.ofShared()) {
      MemorySegment buffer = arena.allocate(Math.min(target.sizeBytes(), blocks.blockSizeBytes()));
      for (Block block : Block.ofSlice(target.id(), target.sizeBytes(), blocks.blockSizeBytes())) {
        if (closed) {
          throw new FsException(Errno.EINTR, "the client is closing");
        }
        int from = block.index() * blocks.blockSizeBytes();
        var parts = new ArrayList<Slice>();
        layout.collect(from, from + block.sizeBytes(), parts);
        pieces.read(parts, from, buffer);
        blocks.uploadDirect(block, buffer.asSlice(0, block.sizeBytes()), tier);
      }
    } catch (FsException e) {
      if (blocks.deleting() && e.errno() != Errno.EIO) {
        blocks.deleteSlices(List.of(target));
      }
      throw e;
    }
  }

  @Override
  public void close() {
    closed = true;
    workers.close();
  }
}
