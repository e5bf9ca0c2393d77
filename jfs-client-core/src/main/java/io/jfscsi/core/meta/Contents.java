package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.meta.record.Usage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A file's content as lists of slices: opening, reading and changing them. */
public final class Contents {
  public static final int KEEP_SIZE = 1;
  public static final int PUNCH_HOLE = 2;
  public static final int ZERO_RANGE = 16;

  /** The most that one {@link #copyRange} copies. */
  private static final long MAX_COPY_BYTES = 16L * Slice.CHUNK_BYTES;

  /**
   * A file as the engine had it after the call began.
   *
   * @param moved the name under which the file was last handed out now leads elsewhere or nowhere.
   *     It is reported once, and a new lookup of that name gets the present answer.
   */
  public record Opened(Attr attr, List<Slice> firstChunk, boolean moved) {}

  /** A record for the chunk with this index. */
  public record Placed(int index, Slice slice) {}

  /** A chunk's records, oldest first, and its file's attributes at the same instant. */
  public record ChunkView(Attr attr, List<Slice> slices) {}

  /**
   * What a commit of slices did.
   *
   * @param before the attributes that it replaced; null if a predecessor had applied it
   * @param chunkLengths the number of records now in each chunk, by index; empty if unknown
   */
  public record Committed(
      @Nullable Attr before, Attr attr, List<Placed> records, Map<Integer, Integer> chunkLengths) {}

  private final Context context;
  private final Chunks chunks;
  private final Removal removal;
  private final Locks locks;

  Contents(Context context, Chunks chunks, Removal removal, Locks locks) {
    this.context = context;
    this.chunks = chunks;
    this.removal = removal;
    this.locks = locks;
  }

  /**
   * Keeps the file's data past an unlink by this client. Call before {@link #open}, once for each
   * handle.
   */
  public void retain(long inode) {
    context.open().retain(inode);
  }

  /** Lets a retained file be opened for writing until its last release, even in the trash. */
  public void markWriter(long inode) {
    context.open().markWriter(inode);
  }

  /** Undoes a {@link #retain}. The last one deletes a file that was unlinked meanwhile. */
  public void release(long inode) throws FsException {
    if (context.open().release(inode)) {
      removal.releaseSustained(context.session().id(), inode);
    }
  }

  /** Asks the engine for the file, its first chunk and its name, in one round trip. */
  public Opened open(long inode) throws FsException {
    var key = new Key.Inode(inode);
    var first = new Key.Chunk(inode, 0);
    Key.Edge name = context.names().of(inode);

    Values values =
        context.records().fetch(name == null ? List.of(key, first) : List.of(key, first, name));
    Attr attr = values.get(key);
    boolean moved = false;
    if (name != null) {
      Entry entry = values.get(name);
      moved = entry == null || entry.inode() != inode;
      if (moved) {
        context.names().forget(inode, name);
      }
    }
    if (attr == null) {
      throw Records.gone(inode);
    }
    return new Opened(attr, values.get(first, List.of()), moved);
  }

  /** Refuses an open with these {@link Access} bits that permissions, flags or the trash forbid. */
  public void requireOpenable(Caller caller, Node file, int access, boolean append)
      throws FsException {
    Attr attr = file.attr();
    context.access().require(caller, attr, access);
    if ((access & Access.WRITE) != 0) {
      context.session().requireWritable();
      // A file that was unlinked while open can be opened again through /proc.
      if (!context.open().hasWriter(file.inode())) {
        Access.requireOutsideTrash(attr);
      }
      if (!append || attr.has(Attr.IMMUTABLE)) {
        Access.requireUnprotected(attr);
      }
    }
  }

  /** A chunk as the engine has it now. ESTALE if the file is gone. */
  public ChunkView chunk(long inode, int index) throws FsException {
    var key = new Key.Chunk(inode, index);
    ChunkView view = chunks(List.of(key)).get(key);
    if (view == null) {
      throw Records.gone(inode);
    }
    return view;
  }

  /** Many chunks in one round trip. Those of deleted files are left out. */
  public Map<Key.Chunk, ChunkView> chunks(Collection<Key.Chunk> keys) throws FsException {
    var queries = new LinkedHashSet<Query<?>>(keys);
    keys.forEach(key -> queries.add(new Key.Inode(key.inode())));
    Values values = context.records().fetch(queries);
    var views = new HashMap<Key.Chunk, ChunkView>();
    for (Key.Chunk key : keys) {
      Attr attr = values.get(new Key.Inode(key.inode()));
      if (attr != null) {
        views.put(key, new ChunkView(attr, values.get(key, List.of())));
      }
    }
    return views;
  }

  /** The chunks from {@code first} on that may have a list in a file of this length, in order. */
  public List<Integer> chunkIndexes(long inode, int first, long length) throws FsException {
    return Chunks.candidates(context.engine(), inode, first, Chunks.countFor(length)).stream()
        .map(Key.Chunk::index)
        .toList();
  }

  public long newSliceId() throws FsException {
    return context.ids().slice();
  }

  /**
   * Refuses early, with EDQUOT or ENOSPC, a length that a commit would refuse. Usually asks nobody.
   */
  public void requireRoom(long inode, Attr committed, long length) throws FsException {
    if (Usage.charge(length) > Usage.charge(committed.length()) && committed.parent() != 0) {
      var txn = new Transaction(context.records(), context.cache(), new Values(), false, false);
      context.accounts().chargeResize(txn, inode, committed, length);
      context.accounts().admit(txn.ledger);
    }
  }

  /**
   * Appends the records of new, uploaded slices, in order and in one commit. Several records may
   * share a slice if all of them are in this call. Any errno but EIO means that nothing was
   * applied, and the blocks are the caller's to delete; after EIO they must stay.
   */
  public Committed commit(Caller caller, long inode, List<Placed> records, Time mtime)
      throws FsException {
    return commit(caller, inode, _ -> records, mtime);
  }

  /** As {@link #commit}, for a slice that goes wherever the file ends at that instant. */
  public Committed append(Caller caller, long inode, StoredSlice slice, Time mtime)
      throws FsException {
    return commit(caller, inode, length -> Chunks.place(slice, length), mtime);
  }

  private Committed commit(
      Caller caller, long inode, LongFunction<List<Placed>> recordsForLength, Time mtime)
      throws FsException {
    var lengths = new HashMap<Integer, Integer>();
    var before = new AtomicReference<@Nullable Attr>();
    Effect effect =
        context
            .transactions()
            .run(
                caller,
                txn -> {
                  Attr old = txn.inode(inode);
                  Chunks.requireFile(old);
                  locks.requireStillHeld(txn, inode);
                  List<Placed> records = recordsForLength.apply(old.length());
                  var byChunk = new TreeMap<Integer, List<Slice>>();
                  long end = 0;
                  for (Placed record : records) {
                    Slice slice = record.slice();
                    byChunk.computeIfAbsent(record.index(), index -> new ArrayList<>()).add(slice);
                    end =
                        Math.max(
                            end, Chunks.requireEnd(Chunks.startOf(record.index()), slice.end()));
                    txn.log(() ->
                        Changelog.call(
                                "WRITE",
                                inode,
                                record.index(),
                                slice.position(),
                                slice.id(),
                                slice.length(),
                                mtime.seconds(),
                                mtime.nanos())
                            + ":0");
                  }
                  before.set(old);
                  Attr attr = chunks.modified(txn, inode, old, end, mtime);
                  byChunk.forEach((index, slices) ->
                      txn.write(new Write.Append(new Key.Chunk(inode, index), slices, false)));
                  Reclaimer.count(records.stream().map(Placed::slice).toList())
                      .forEach((slice, count) -> txn.write(new Write.NewSlice(slice, count)));
                  txn.onApplied(applied ->
                      applied
                          .chunkLengths()
                          .forEach((key, length) -> lengths.put(key.index(), length)));
                  return new Effect(new Node(inode, attr), old.length());
                });
    return new Committed(
        before.get(), effect.node().attr(), recordsForLength.apply(effect.count()), lengths);
  }

  /** As fallocate(2). No space is reserved in the store, but quotas are charged for the length. */
  public Attr fallocate(Caller caller, long inode, int mode, long offset, long length)
      throws FsException {
    if (mode != 0
        && mode != KEEP_SIZE
        && mode != (PUNCH_HOLE | KEEP_SIZE)
        && (mode & ~KEEP_SIZE) != ZERO_RANGE) {
      throw new FsException(Errno.ENOTSUP, "fallocate mode " + mode + " is not supported");
    }
    long end = Chunks.requireEnd(offset, length);
    return context
        .transactions()
        .run(
            caller,
            txn -> {
              Attr old = txn.inode(inode);
              Chunks.requireFile(old);
              locks.requireStillHeld(txn, inode);
              if (mode > KEEP_SIZE || old.has(Attr.IMMUTABLE)) {
                Access.requireUnprotected(old);
              }
              Attr attr =
                  chunks.modified(txn, inode, old, (mode & KEEP_SIZE) != 0 ? 0 : end, txn.now);
              if (mode > KEEP_SIZE) {
                chunks.zero(txn, inode, offset, Math.min(end, old.length()));
              }
              txn.log(() -> Changelog.call("FALLOCATE", inode, offset, length, mode));
              return Effect.on(inode, attr);
            })
        .node()
        .attr();
  }

  /** Copies by reference, at most 1 GiB a call. The effect has the target and the bytes copied. */
  public Effect copyRange(
      Caller caller, long source, long sourceOffset, long target, long targetOffset, long length)
      throws FsException {
    Chunks.requireEnd(sourceOffset, 0);
    return context
        .transactions()
        .run(
            caller,
            txn -> {
              txn.need(new Key.Inode(source), new Key.Inode(target));
              Attr from = txn.inode(source);
              Attr old = txn.inode(target);
              Chunks.requireFile(from);
              Chunks.requireFile(old);
              Access.requireUnprotected(old);
              locks.requireStillHeld(txn, target);
              long count = Math.min(Math.min(length, MAX_COPY_BYTES), from.length() - sourceOffset);
              if (count <= 0) {
                return Effect.on(target, old);
              }
              long end = Chunks.requireEnd(targetOffset, count);
              txn.need(
                  Chunks.candidates(
                      context.engine(),
                      source,
                      Chunks.indexOf(sourceOffset),
                      Chunks.countFor(sourceOffset + count)));
              Attr attr = chunks.modified(txn, target, old, end, txn.now);
              for (long done = 0; done < count; ) {
                int read = Chunks.positionOf(sourceOffset + done);
                int write = Chunks.positionOf(targetOffset + done);
                int step = (int) Math.min(count - done, Slice.CHUNK_BYTES - Math.max(read, write));
                List<Slice> pieces =
                    Overlay.visible(
                        txn.chunk(new Key.Chunk(source, Chunks.indexOf(sourceOffset + done))),
                        read,
                        read + step);
                Chunks.share(
                    txn,
                    new Key.Chunk(target, Chunks.indexOf(targetOffset + done)),
                    pieces.stream()
                        .map(piece -> piece.movedTo(piece.position() - read + write))
                        .toList());
                done += step;
              }
              txn.log(() ->
                  Changelog.call("COPYFILERANGE", source, sourceOffset, target, targetOffset, count)
                      + ":"
                      + attr.length());
              return new Effect(new Node(target, attr), count);
            });
  }

  /**
   * Commits a compaction: if the chunk still starts with {@code read}, all but the first {@code
   * kept} of those records give way to {@code compacted}, which are holes or records of new slices.
   * Otherwise returns false, and the new slices are deleted.
   */
  public boolean replace(long inode, int index, List<Slice> read, int kept, List<Slice> compacted)
      throws FsException {
    var key = new Key.Chunk(inode, index);
    Map<StoredSlice, Integer> created = Reclaimer.count(compacted);
    return context
        .transactions()
        .call(txn -> {
          List<Slice> current = txn.confirmed(key, read);
          if (current == null
              || current.size() < read.size()
              || !current.subList(0, read.size()).equals(read)) {
            created.keySet().forEach(slice -> context.reclaimer().abandon(txn, slice));
            return false;
          }
          txn.check(new Check.StartsWith(key, read));
          // Rewriting the inode aborts a JuiceFS clone that has read the old list.
          txn.write(
              new Write.Patch(
                  new Key.Inode(inode), Set.of(), Attr.of(FileType.FILE, 0, 0, txn.now), 0));
          txn.write(
              new Write.ReplacePrefix(
                  key,
                  read.size(),
                  Stream.concat(read.stream().limit(kept), compacted.stream()).toList()));
          created.forEach((slice, count) -> txn.write(new Write.NewSlice(slice, count)));
          context
              .reclaimer()
              .retire(
                  txn,
                  read.subList(kept, read.size()),
                  created.isEmpty() ? 0 : created.keySet().iterator().next().id());
          for (Slice slice : compacted) {
            txn.log(() ->
                Changelog.call(
                    "COMPACTCHUNK",
                    inode,
                    index,
                    kept,
                    read.size() - kept,
                    slice.position(),
                    slice.id(),
                    slice.sizeBytes()));
          }
          return true;
        });
  }
}
