package io.jfscsi.core.fs;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.read.ChunkMaps;
import io.jfscsi.core.fs.read.Compactor;
import io.jfscsi.core.fs.read.FileReader;
import io.jfscsi.core.fs.read.PieceReader;
import io.jfscsi.core.fs.read.Walks;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.fs.write.AppendProgress;
import io.jfscsi.core.fs.write.WriteBuffer;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.Lane;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Seen;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.volume.Volume;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Files' contents, by inode and handle. Names and the other metadata are {@link #meta}'s. Safe for
 * many threads.
 */
public final class FileSystem implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FileSystem.class);
  private static final int STRIPES = 1024;

  private final Metadata meta;
  private final Handles handles;
  private final ChunkMaps maps;
  private final PieceReader pieces;
  private final Compactor compactor;
  private final WriteBuffer writes;
  private final FileReader reader;
  private final Walks walks;
  private final Directories directories;
  private final Opening opening;
  private final FileLocks locks;
  private volatile LongConsumer outdated = _ -> {};
  private final boolean readingAhead;
  private final @Nullable SharedState privateState;

  /** When a commit last ended, by a hash of the inode. */
  private final AtomicLongArray committedAt = new AtomicLongArray(STRIPES);

  private FileSystem(Volume volume, FileOptions options, SharedState state, boolean owned) {
    meta = volume.meta();
    privateState = owned ? state : null;
    readingAhead = options.maxReadaheadBytes() > 0;
    handles = new Handles(state);
    maps = new ChunkMaps(meta.contents());
    pieces = new PieceReader(volume.blocks());
    compactor = new Compactor(volume, maps, pieces);
    writes = new WriteBuffer(volume, state, options.writeBufferBytes(), new Outcomes());
    reader = new FileReader(volume, maps, pieces, writes, compactor, options.maxReadaheadBytes());
    walks = new Walks(meta, pieces);
    directories = new Directories(meta, walks, state, handles);
    opening = new Opening(this, meta, maps, options.openCache());
    locks = new FileLocks(meta, writes);
  }

  /** Serves a volume, which stays the caller's to close afterwards. */
  public static FileSystem open(Volume volume, FileOptions options) throws FsException {
    try {
      return new FileSystem(volume, options, SharedState.createPrivate(), true);
    } catch (IOException e) {
      throw new FsException(Errno.ENOMEM, String.valueOf(e.getMessage()), e);
    }
  }

  /**
   * Goes on where the state's last owner stopped. The volume must have resumed that one's session.
   */
  public static FileSystem resume(Volume volume, FileOptions options, SharedState state) {
    var files = new FileSystem(volume, options, state, false);
    files.handles.all().stream()
        .filter(handle -> !handle.isDirectory())
        .forEach(files.opening::inherit);
    // The locks ended with the session, and others may have written since.
    Set<Long> forfeited = new HashSet<>();
    for (Handle handle : files.meta.session().lapsed() ? files.handles.all() : List.<Handle>of()) {
      if (handle.mayHoldLock()) {
        handle.fail(Errno.ENOLCK);
        forfeited.add(handle.inode());
      }
    }
    files.writes.resume(forfeited);
    return files;
  }

  /**
   * Sets who hears of the inodes whose pending writes were dropped or went to another offset, and
   * so must forget copies of them.
   */
  public void onOutdated(LongConsumer listener) {
    outdated = listener;
  }

  public Metadata meta() {
    return meta;
  }

  public Handles handles() {
    return handles;
  }

  public Opening opening() {
    return opening;
  }

  public Directories directories() {
    return directories;
  }

  public FileLocks locks() {
    return locks;
  }

  /** An inode's attributes, with this client's pending writes. */
  public Seen attributes(long inode) throws FsException {
    WriteBuffer.Pending pending = writes.pending(inode);
    return merge(meta.attributes().get(inode), pending);
  }

  /**
   * Adds the pending writes to attributes that were asked for at {@code askedAt}, a {@link
   * System#nanoTime}.
   */
  public Seen withPending(Seen seen, long askedAt) throws FsException {
    if (!seen.attr().isFile()) {
      return seen;
    }
    WriteBuffer.Pending pending = writes.pending(seen.inode());
    long committed = committedAt.get(stripe(seen.inode()));
    return committed != 0 && committed - askedAt >= 0
        ? attributes(seen.inode())
        : merge(seen, pending);
  }

  private static int stripe(long inode) {
    return (int) (inode % STRIPES);
  }

  private static Seen merge(Seen seen, WriteBuffer.@Nullable Pending pending) {
    if (pending == null) {
      return seen;
    }
    Attr attr = seen.attr();
    Time ctime = pending.mtime().compareTo(attr.ctime()) > 0 ? pending.mtime() : attr.ctime();
    return new Seen(
        new Node(
            seen.inode(),
            attr.edit()
                .length(pending.length(attr.length()))
                .mtime(pending.mtime())
                .ctime(ctime)
                .build()),
        seen.ageNanos());
  }

  public Attr setAttributes(Caller caller, long inode, AttrChange change) throws FsException {
    if (change.concernsContent()) {
      writes.flush(inode);
    }
    long askedAt = System.nanoTime();
    return withPending(
            new Seen(new Node(inode, meta.attributes().set(caller, inode, change)), 0), askedAt)
        .attr();
  }

  /** Fills the segment, and returns the count, which is short only at the file's end. */
  public int read(Handle handle, long offset, MemorySegment into) throws FsException {
    if (offset < 0) {
      throw new FsException(Errno.EINVAL, "a negative offset");
    }
    if (readingAhead && !handle.wasRead.get() && !handle.wasRead.getAndSet(true)) {
      walks.reading(handle.inode());
    }
    placeAppendsBefore(handle.inode(), offset + into.byteSize());
    int count = reader.read(handle.inode(), handle.readahead, offset, into);
    meta.attributes().accessed(handle.inode());
    return count;
  }

  /**
   * Returns once the bytes are in the buffer. {@link #flush} tells whether they reached the volume.
   */
  public void write(Handle handle, long offset, MemorySegment data) throws FsException {
    Attr attr = requireWritable(handle, offset, data.byteSize());
    placeAppendsBefore(handle.inode(), offset + data.byteSize());
    for (long done = 0; done < data.byteSize(); done += WriteBuffer.MAX_WRITE_BYTES) {
      writes.write(
          handle.inode(),
          offset + done,
          data.asSlice(done, Math.min(WriteBuffer.MAX_WRITE_BYTES, data.byteSize() - done)),
          attr.tier(),
          handle::requireNoLostWrite);
    }
  }

  /**
   * As {@link #write}, at wherever the file ends when the bytes are committed. Returns the offset
   * that they will have if no other client changes the file's length.
   */
  public long append(Handle handle, MemorySegment data) throws FsException {
    return append(handle, data, AppendProgress.unshared());
  }

  /** The same for a request that a successor may repeat: it then adds only what is missing. */
  public long append(Handle handle, MemorySegment data, Lane lane, long request)
      throws FsException {
    return append(handle, data, writes.progressOf(lane, request));
  }

  private long append(Handle handle, MemorySegment data, AppendProgress progress)
      throws FsException {
    long length = attributes(handle.inode()).attr().length();
    Attr attr = requireWritable(handle, length, data.byteSize());
    writes.append(handle.inode(), length, data, attr.tier(), handle::requireNoLostWrite, progress);
    return length;
  }

  /** Returns the file's committed attributes. */
  private Attr requireWritable(Handle handle, long offset, long length) throws FsException {
    if (!handle.isWritable()) {
      throw new FsException(Errno.EBADF, "the file is not open for writing");
    }
    if (offset < 0 || length >= Slice.FILE_LIMIT_BYTES - offset) {
      throw new FsException(
          offset < 0 ? Errno.EINVAL : Errno.EFBIG, "offsets run from 0 to 128 PiB");
    }
    Attr attr = meta.attributes().get(handle.inode()).attr();
    if (attr.has(Attr.IMMUTABLE)) {
      throw new FsException(Errno.EPERM, "the file is immutable");
    }
    meta.contents().requireRoom(handle.inode(), attr, offset + length);
    return attr;
  }

  /** What lies past the committed length is not known until the pending appends have a place. */
  private void placeAppendsBefore(long inode, long end) throws FsException {
    if (writes.hasAppends(inode) && end > meta.attributes().get(inode).attr().length()) {
      writes.flush(inode);
    }
  }

  void placeAppends(long inode) {
    writes.placeAppends(inode);
  }

  /** Returns when the file's earlier writes, through any handle, are in the store and committed. */
  public void flush(Handle handle) throws FsException {
    writes.flush(handle.inode());
    handle.requireNoLostWrite();
  }

  /**
   * Commits a file's pending writes, for work that reads its metadata. Failures go to its handles.
   */
  public void settle(long inode) {
    writes.flush(inode);
  }

  /** As {@link #settle}, for every file. */
  public void settleAll() {
    writes.flushAll();
  }

  /**
   * Ends a handle and the POSIX locks taken through it. It reports no failed write: {@link #flush}
   * does.
   */
  public void release(Handle handle) throws FsException {
    if (handle.isWritable()) {
      writes.flush(handle.inode());
    }
    try {
      for (long owner : handle.lockOwners()) {
        locks.closedBy(handle, owner);
      }
    } finally {
      int page = handle.page();
      if (handles.remove(handle)) {
        if (handle.isDirectory()) {
          directories.give(page);
        } else {
          meta.contents().release(handle.inode());
        }
      }
    }
  }

  public void fallocate(Caller caller, Handle handle, int mode, long offset, long length)
      throws FsException {
    flush(handle);
    meta.contents().fallocate(caller, handle.inode(), mode, offset, length);
  }

  /** Copies by reference, and returns the count, which may be short. */
  public long copyRange(
      Caller caller,
      Handle source,
      long sourceOffset,
      Handle target,
      long targetOffset,
      long length)
      throws FsException {
    writes.flush(source.inode());
    flush(target);
    return meta.contents()
        .copyRange(caller, source.inode(), sourceOffset, target.inode(), targetOffset, length)
        .count();
  }

  /** As lseek(2) with SEEK_HOLE or SEEK_DATA. */
  public long seek(Handle handle, long offset, boolean hole) throws FsException {
    writes.flush(handle.inode());
    return reader.seek(handle.inode(), offset, hole);
  }

  /** Rewrites a chunk as one slice. Tells whether its list changed. */
  public boolean compact(long inode, int index) throws FsException {
    return compactor.compact(inode, index, true);
  }

  /** Rewrites each chunk of a file as one slice. */
  public void compact(long inode) throws FsException {
    writes.flush(inode);
    for (int index :
        meta.contents().chunkIndexes(inode, 0, meta.attributes().fetch(inode).length())) {
      while (compact(inode, index)) {
        LOG.debug("compacted chunk {} of inode {}", index, inode);
      }
    }
  }

  /** Commits all pending writes, and stops the background work. */
  @Override
  public void close() {
    writes.close();
    directories.close();
    walks.close();
    compactor.close();
    pieces.close();
    try {
      if (privateState != null) {
        privateState.destroy();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private final class Outcomes implements WriteBuffer.Listener {
    @Override
    public void displaced(long inode) {
      outdated.accept(inode);
    }

    @Override
    public void committed(long inode, Contents.Committed result) {
      maps.committed(inode, result);
      committedAt.set(stripe(inode), System.nanoTime());
      var added = new HashMap<Integer, Integer>();
      result.records().forEach(record -> added.merge(record.index(), 1, Integer::sum));
      result
          .chunkLengths()
          .forEach((index, total) ->
              compactor.written(inode, index, added.getOrDefault(index, 0), total));
    }

    @Override
    public void failed(long inode, FsException cause) {
      LOG.warn("writes to inode {} failed with {}: {}", inode, cause.errno(), cause.getMessage());
      // A missing bucket must not read as a missing file.
      Errno errno =
          cause.errno() == Errno.ENOENT
                  || cause.errno() == Errno.EACCES
                  || cause.errno() == Errno.EINTR
              ? Errno.EIO
              : cause.errno();
      handles.all().stream()
          .filter(handle -> handle.inode() == inode)
          .forEach(handle -> handle.fail(errno));
      outdated.accept(inode);
    }
  }
}
