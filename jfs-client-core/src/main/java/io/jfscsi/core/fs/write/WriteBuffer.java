package io.jfscsi.core.fs.write;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.Lane;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.threads.Monitors;
import io.jfscsi.core.threads.Pools;
import io.jfscsi.core.volume.Volume;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Holds all files' unsent writes within one budget. A write that has returned survives this
 * process.
 */
public final class WriteBuffer implements AutoCloseable {
  /** The most that one call may write. */
  public static final int MAX_WRITE_BYTES = 1 << 20;

  private static final int UPLOADERS = 64;
  private static final int COMMITTERS = 32;
  private static final Duration SWEEP = Duration.ofMillis(250);
  private static final int QUIET_SWEEPS = 20;

  /**
   * What a file's uncommitted writes add to its attributes.
   *
   * @param end of the writes at an offset
   * @param appendedEnd of the appends if no other client gets in first, or 0 if there are none
   */
  public record Pending(long end, long appendedEnd, Time mtime) {
    public long length(long committedLength) {
      return Math.max(committedLength, Math.max(end, appendedEnd));
    }
  }

  /** Runs just before a write, at a moment when no earlier one can fail unseen. */
  public interface Guard {
    void check() throws FsException;
  }

  /** Hears of each batch's end, before it stops counting as pending. */
  public interface Listener {
    void committed(long inode, Contents.Committed result);

    /**
     * Appends were committed elsewhere than this client expected. Heard after they were pending.
     */
    void displaced(long inode);

    void failed(long inode, FsException cause);
  }

  final Contents contents;
  final BlockStore blocks;
  final int blockBytes;
  final Journal journal;
  final Frames frames;
  final Listener listener;
  final ExecutorService uploaders = Pools.onDemand("upload", UPLOADERS);
  final ExecutorService committers = Pools.onDemand("commit", COMMITTERS);
  final AtomicInteger uploading = new AtomicInteger();

  private final long budgetBytes;
  private final Map<Long, FileWriter> writers = new ConcurrentHashMap<>();
  private final AtomicLong serial = new AtomicLong();
  private final AtomicBoolean sweeping = new AtomicBoolean();
  private final Object room = new Object();
  private int admitted;
  private long admittedBytes;
  private volatile int waiting;
  private volatile boolean closed;

  public WriteBuffer(Volume volume, SharedState state, long budgetBytes, Listener listener) {
    contents = volume.meta().contents();
    blocks = volume.blocks();
    blockBytes = blocks.blockSizeBytes();
    this.budgetBytes = Math.max(budgetBytes, 2L * blockBytes + MAX_WRITE_BYTES);
    this.listener = listener;
    journal = new Journal(state.area(SharedState.Area.JOURNAL));
    frames = new Frames(state.area(SharedState.Area.FRAMES), this.budgetBytes);
    Metrics.gauge("used_buffer_size_bytes", "Bytes of unsent writes", frames::usedBytes);
  }

  /**
   * Starts to finish what a predecessor left, but for the forfeited inodes. Call once, before any
   * write.
   */
  public void resume(Set<Long> forfeited) {
    for (Batch batch : journal.recover(frames, blockBytes)) {
      serial.set(batch.serial());
      writers.computeIfAbsent(batch.inode(), inode -> new FileWriter(inode, this)).adopt(batch);
    }
    frames.discardOthers();
    for (long inode : forfeited) {
      if (writers.get(inode) instanceof FileWriter writer) {
        writer.abandon(
            new FsException(Errno.EIO, "the lock that covered them expired with the session"));
      }
    }
    writers.values().forEach(writer -> writer.sweep(true));
  }

  /** Waits while the buffer is full. */
  public void write(long inode, long offset, MemorySegment data, int tier, Guard guard)
      throws FsException {
    buffer(inode, data.byteSize(), writer -> writer.write(offset, data, tier, guard));
  }

  /**
   * Buffers what the progress lacks of the data, for wherever the file ends at the commit. Waits
   * while the buffer is full.
   *
   * @param length the file's, as far as this client knows
   */
  public void append(
      long inode, long length, MemorySegment data, int tier, Guard guard, AppendProgress progress)
      throws FsException {
    while (progress.bufferedBytes() < data.byteSize()) {
      long done = progress.bufferedBytes();
      MemorySegment part = data.asSlice(done, Math.min(MAX_WRITE_BYTES, data.byteSize() - done));
      buffer(inode, part.byteSize(), writer -> writer.append(length, part, tier, guard, progress));
    }
  }

  /** The progress of a request that is journalled on this lane, which a successor finds too. */
  public AppendProgress progressOf(Lane lane, long request) {
    return journal.append(lane.id()).of(request);
  }

  private interface Writing {
    /** False if that writer has ended. */
    boolean with(FileWriter writer) throws FsException;
  }

  private void buffer(long inode, long bytes, Writing writing) throws FsException {
    admit(bytes);
    try {
      while (!writing.with(writers.computeIfAbsent(inode, _ -> new FileWriter(inode, this)))) {
        Thread.onSpinWait();
      }
    } finally {
      synchronized (room) {
        admitted--;
        admittedBytes -= bytes;
      }
      roomMade();
    }
    if (!sweeping.get() && sweeping.compareAndSet(false, true)) {
      Thread.ofPlatform().daemon().name("write-sweep").start(this::sweep);
    }
  }

  /**
   * Room is set aside before a file is locked, so that no writer waits while it holds what would
   * make room.
   */
  private void admit(long bytes) throws FsException {
    while (!tryAdmit(bytes)) {
      // With nothing on its way, what fills the buffer is unfinished blocks.
      if (uploading.get() == 0) {
        writers.values().forEach(writer -> writer.sweep(true));
      }
    }
  }

  private boolean tryAdmit(long bytes) throws FsException {
    synchronized (room) {
      if (!hasRoom(bytes)) {
        waiting = waiting + 1;
        Monitors.await(room, () -> hasRoom(bytes), SWEEP.dividedBy(10));
        waiting = waiting - 1;
        if (!hasRoom(bytes)) {
          return false;
        }
      }
      if (closed) {
        throw new FsException(Errno.EIO, "the client is closing, and takes no more writes");
      }
      admitted++;
      admittedBytes += bytes;
      return true;
    }
  }

  private boolean hasRoom(long bytes) {
    // A write is cut at each block's end and at a chunk's, and each piece may start a batch.
    int rows = (admitted + 1) * (MAX_WRITE_BYTES / blockBytes + 4);
    return frames.usedBytes() + admittedBytes + bytes <= budgetBytes
        && journal.batches.free() >= rows
        && journal.blocks.free() >= rows
        && journal.extents.free() >= rows;
  }

  void roomMade() {
    if (waiting > 0 || closed) {
      synchronized (room) {
        room.notifyAll();
      }
    }
  }

  Batch newBatch(long inode, int tier, long expectedOffset) {
    int row = journal.batches.add(serial.incrementAndGet(), inode, tier, 0, expectedOffset);
    return new Batch(journal, row, blockBytes);
  }

  void retire(long inode, FileWriter writer) {
    writers.remove(inode, writer);
  }

  /** Runs only while there is something to send or to give back, so an idle mount uses no CPU. */
  private void sweep() {
    do {
      for (int quiet = 0; quiet < QUIET_SWEEPS; ) {
        long seen = serial.get();
        LockSupport.parkNanos(SWEEP.toNanos());
        // A writer that waits for room has not stopped, so its slice is not cut short.
        if (waiting == 0) {
          writers.values().forEach(writer -> writer.sweep(false));
        }
        quiet = writers.isEmpty() && serial.get() == seen ? quiet + 1 : 0;
      }
      frames.trimTo(0);
      sweeping.set(false);
    } while (!writers.isEmpty() && sweeping.compareAndSet(false, true));
  }

  /**
   * Null if the file has no uncommitted write. Ask before reading its attributes, or a commit may
   * slip between the two.
   */
  public @Nullable Pending pending(long inode) {
    FileWriter writer = writers.get(inode);
    return writer == null ? null : writer.pending();
  }

  /**
   * Copies the unsent bytes of a range in a chunk to their places in the segment. Returns the rest
   * of the range: pieces that are in the store already, and holes where nothing is pending. Appends
   * have no place yet, and are left out.
   */
  public List<Slice> read(long inode, int chunk, int from, MemorySegment into) {
    FileWriter writer = writers.get(inode);
    return writer == null
        ? List.of(Slice.hole(from, (int) into.byteSize()))
        : writer.read(chunk, from, into);
  }

  /**
   * Returns when the file's earlier writes are committed, or the listener has heard that they
   * failed.
   */
  public void flush(long inode) {
    FileWriter writer = writers.get(inode);
    if (writer != null) {
      writer.flush();
    }
  }

  /** As {@link #flush} if the file has pending appends, for work that needs to know their place. */
  public void placeAppends(long inode) {
    if (hasAppends(inode)) {
      flush(inode);
    }
  }

  public boolean hasAppends(long inode) {
    return pending(inode) instanceof Pending pending && pending.appendedEnd() > 0;
  }

  public void flushAll() {
    writers.values().forEach(writer -> writer.sweep(true));
    writers.values().forEach(FileWriter::flush);
  }

  /** Refuses further writes first, so that none is accepted and then left behind. */
  @Override
  public void close() {
    synchronized (room) {
      closed = true;
      Monitors.await(room, () -> admitted == 0);
    }
    flushAll();
    uploaders.close();
    committers.close();
  }
}
