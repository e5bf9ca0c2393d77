package io.jfscsi.core.fs.write;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.fs.state.Crashes;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Slices;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.threads.Monitors;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The batches of one file, from the first write until none is left. They are committed in order, so
 * other clients see a prefix.
 */
final class FileWriter {
  private static final Logger LOG = LoggerFactory.getLogger(FileWriter.class);

  private final long inode;
  private final WriteBuffer buffer;
  private final Deque<Batch> batches = new ArrayDeque<>();
  private volatile WriteBuffer.@Nullable Pending pending;
  private boolean committing;
  private boolean retired;

  FileWriter(long inode, WriteBuffer buffer) {
    this.inode = inode;
    this.buffer = buffer;
  }

  WriteBuffer.@Nullable Pending pending() {
    return pending;
  }

  /** False, with nothing written, if this writer has ended and a new one is needed. */
  synchronized boolean write(long offset, MemorySegment data, int tier, WriteBuffer.Guard guard)
      throws FsException {
    if (retired) {
      return false;
    }
    try {
      guard.check();
      for (long done = 0; done < data.byteSize(); ) {
        Batch batch = openBatch(tier, Batch.NO_APPENDS, 0);
        done += add(batch, offset + done, data.asSlice(done));
        show(batch, 0);
      }
      return true;
    } finally {
      retireIfEmpty();
    }
  }

  /** As {@link #write}. All goes into one batch, so no other client's append can land inside it. */
  synchronized boolean append(
      long length, MemorySegment data, int tier, WriteBuffer.Guard guard, AppendProgress progress)
      throws FsException {
    if (retired) {
      return false;
    }
    try {
      guard.check();
      long offset = pending instanceof WriteBuffer.Pending shown ? shown.length(length) : length;
      Batch batch = openBatch(tier, offset, data.byteSize());
      progress.enter(batch);
      try {
        for (long done = 0; done < data.byteSize(); ) {
          done += add(batch, batch.end(), data.asSlice(done));
          show(batch, offset + done);
        }
      } finally {
        progress.leave(batch);
      }
      return true;
    } finally {
      retireIfEmpty();
    }
  }

  /**
   * The last batch if it is open, of this kind and has room for the appended bytes, or a new one.
   */
  private Batch openBatch(int tier, long appendOffset, long appendedBytes) {
    boolean appends = appendOffset != Batch.NO_APPENDS;
    Batch last = batches.peekLast();
    if (last != null && !last.sealed) {
      if (last.appends() == appends
          && (!appends || last.end() + appendedBytes <= Slice.CHUNK_BYTES)) {
        return last;
      }
      finishLater(last);
    }
    batches.addLast(buffer.newBatch(inode, tier, appendOffset));
    return batches.getLast();
  }

  /** Adds the data's start, and tells how much that was. */
  private int add(Batch batch, long offset, MemorySegment data) throws FsException {
    PendingSlice slice = batch.sliceFor(offset, data.byteSize());
    if (slice == null) {
      slice = batch.slice(buffer.contents.newSliceId());
    }
    int count = batch.add(slice, offset, data, buffer.frames);
    if (slice.sizeBytes % buffer.blockBytes == 0) {
      sendLater(
          batch, Objects.requireNonNull(slice.unsent.get(slice.sizeBytes / buffer.blockBytes - 1)));
    }
    if (batch.isFull(slice)) {
      finishLater(batch);
    }
    return count;
  }

  private void show(Batch batch, long appendedEnd) {
    WriteBuffer.Pending shown =
        Objects.requireNonNullElse(pending, new WriteBuffer.Pending(0, 0, batch.mtime()));
    pending =
        new WriteBuffer.Pending(
            Math.max(shown.end(), batch.appends() ? 0 : batch.end()),
            Math.max(shown.appendedEnd(), appendedEnd),
            batch.mtime());
  }

  /** Works out anew what the batches add to a file of this length. */
  private void showAll(long committedLength) {
    long end = 0;
    long appendedEnd = 0;
    Time mtime = null;
    for (Batch batch : batches) {
      if (batch.end() == 0) {
        continue;
      }
      mtime = batch.mtime();
      if (batch.appends()) {
        appendedEnd = Math.max(committedLength, Math.max(end, appendedEnd)) + batch.end();
      } else {
        end = Math.max(end, batch.end());
      }
    }
    pending = mtime == null ? null : new WriteBuffer.Pending(end, appendedEnd, mtime);
  }

  synchronized void adopt(Batch batch) {
    batches.addLast(batch);
    show(batch, batch.appends() ? batch.expectedOffset() + batch.end() : 0);
  }

  /** Starts on the open batch if it has waited long enough, or whatever its age if {@code now}. */
  synchronized void sweep(boolean now) {
    for (Batch batch : batches) {
      if (!batch.sealed && (now || batch.isDue(System.nanoTime()))) {
        finishLater(batch);
      }
    }
  }

  private void finishLater(Batch batch) {
    batch.sealed = true;
    batch.unsent().forEach(block -> sendLater(batch, block));
    buffer.committers.execute(() -> commitThrough(batch));
  }

  /** Returns when all that was written before is committed or has failed. */
  void flush() {
    Batch batch;
    PendingSlice.Unsent mine = null;
    int tier;
    synchronized (this) {
      if (batches.isEmpty()) {
        return;
      }
      batch = batches.getLast();
      batch.sealed = true;
      tier = batch.tier();
      for (PendingSlice.Unsent block : batch.unsent()) {
        if (mine == null && !block.claimed) {
          mine = block;
          block.claimed = true;
        } else {
          sendLater(batch, block);
        }
      }
    }
    // A small file is uploaded and committed with no hand-off.
    if (mine != null) {
      send(batch.block(mine), mine, tier);
    }
    commitThrough(batch);
  }

  private void sendLater(Batch batch, PendingSlice.Unsent unsent) {
    if (!unsent.claimed) {
      unsent.claimed = true;
      Block block = batch.block(unsent);
      int tier = batch.tier();
      buffer.uploaders.execute(() -> send(block, unsent, tier));
    }
  }

  private void send(Block block, PendingSlice.Unsent unsent, int tier) {
    buffer.uploading.incrementAndGet();
    try {
      buffer.blocks.upload(block, buffer.frames.slice(unsent.frame, 0, block.sizeBytes()), tier);
      Crashes.at(Crashes.Step.BLOCK_UPLOADED);
      free(unsent);
      unsent.outcome.complete(null);
    } catch (FsException e) {
      unsent.outcome.complete(e);
      sweep(true);
    } catch (RuntimeException e) {
      unsent.outcome.complete(new FsException(Errno.EIO, "cannot upload " + block + ": " + e, e));
    } finally {
      buffer.uploading.decrementAndGet();
      buffer.roomMade();
    }
  }

  private synchronized void free(PendingSlice.Unsent unsent) {
    if (unsent.slice.unsent.remove(unsent.index, unsent)) {
      buffer.journal.blocks.remove(unsent.row);
      buffer.frames.give(unsent.frame);
    }
  }

  private void commitThrough(Batch last) {
    for (Batch batch = takeTurn(last); batch != null; batch = takeTurn(last)) {
      try {
        commit(batch);
      } finally {
        synchronized (this) {
          committing = false;
          retireIfEmpty();
          notifyAll();
        }
        buffer.roomMade();
      }
    }
  }

  /** The oldest batch, once nobody else is committing; null when {@code last} has ended. */
  private synchronized @Nullable Batch takeTurn(Batch last) {
    Monitors.await(this, () -> !committing || !batches.contains(last));
    if (!batches.contains(last)) {
      return null;
    }
    committing = true;
    return batches.getFirst();
  }

  private synchronized List<PendingSlice.Unsent> unsent(Batch batch) {
    return batch.unsent();
  }

  private void commit(Batch batch) {
    List<Contents.Placed> records = batch.records();
    boolean appends = batch.appends();
    long expectedLength = batch.expectedOffset() + batch.end();
    Contents.Committed committed = null;
    try {
      for (PendingSlice.Unsent block : unsent(batch)) {
        if (block.outcome.join() instanceof FsException failure) {
          throw failure;
        }
      }
      Crashes.at(Crashes.Step.COMMIT_READY);
      if (!records.isEmpty()) {
        Caller caller = Caller.ROOT.on(batch.lane());
        committed =
            appends
                ? buffer.contents.append(
                    caller, inode, records.getFirst().slice().stored(), batch.mtime())
                : buffer.contents.commit(caller, inode, records, batch.mtime());
        Crashes.at(Crashes.Step.COMMITTED);
        buffer.listener.committed(inode, committed);
      }
    } catch (FsException e) {
      fail(e);
      return;
    } catch (RuntimeException e) {
      fail(new FsException(Errno.EIO, e.toString(), e));
      return;
    }
    synchronized (this) {
      batches.removeFirst().erase();
      if (committed != null) {
        showAll(committed.attr().length());
      }
    }
    if (appends && committed != null && committed.attr().length() != expectedLength) {
      buffer.listener.displaced(inode);
    }
    delete(batch.slicesOutside(records));
  }

  /** Only while nothing is being sent. */
  synchronized void abandon(FsException cause) {
    fail(cause);
    retireIfEmpty();
  }

  /** Later batches go too: committed after a gap, they would show other clients zeros. */
  private void fail(FsException cause) {
    List<Batch> lost;
    synchronized (this) {
      buffer.listener.failed(inode, cause);
      lost = List.copyOf(batches).reversed();
      lost.forEach(Batch::erase);
      batches.clear();
      pending = null;
    }
    for (Batch batch : lost) {
      for (PendingSlice.Unsent block : unsent(batch)) {
        if (block.claimed) {
          block.outcome.join();
        }
        free(block);
      }
      // After EIO the commit may have been applied.
      if (cause.errno() != Errno.EIO) {
        delete(batch.slicesOutside(List.of()));
      }
    }
  }

  private void delete(List<StoredSlice> slices) {
    try {
      if (!slices.isEmpty() && buffer.blocks.deleting()) {
        buffer.blocks.deleteSlices(slices);
      }
    } catch (FsException e) {
      LOG.warn("unused blocks of inode {} are left to 'jfs gc': {}", inode, e.getMessage());
    }
  }

  private void retireIfEmpty() {
    if (batches.isEmpty() && !retired) {
      retired = true;
      pending = null;
      buffer.retire(inode, this);
    }
  }

  /** See {@link WriteBuffer#read}. */
  synchronized List<Slice> read(int chunk, int from, MemorySegment into) {
    int to = from + (int) into.byteSize();
    var written = new ArrayList<Slice>();
    var owners = new HashMap<Long, PendingSlice>();
    for (Batch batch : batches) {
      if (!batch.appends()) {
        batch.collect(chunk, from, to, written, owners);
      }
    }
    var elsewhere = new ArrayList<Slice>();
    for (Slice piece : Overlay.visible(written, from, to)) {
      PendingSlice slice = owners.get(piece.id());
      if (slice == null) {
        elsewhere.add(piece);
        continue;
      }
      for (Slice part : Slices.byBlock(piece, buffer.blockBytes)) {
        PendingSlice.Unsent block = slice.unsent.get(part.offset() / buffer.blockBytes);
        if (block == null) {
          elsewhere.add(
              new Slice(part.position(), part.id(), slice.sizeBytes, part.offset(), part.length()));
        } else {
          MemorySegment.copy(
              buffer.frames.slice(block.frame, part.offset() % buffer.blockBytes, part.length()),
              0,
              into,
              part.position() - from,
              part.length());
        }
      }
    }
    return elsewhere;
  }
}
