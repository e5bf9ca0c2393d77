package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.Directories;
import io.jfscsi.core.fs.Handle;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Seen;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Requests that list directories. The offsets 1 and 2 follow "." and "..". */
record ListingOperations(Served served) {
  private static final int DOTS = 2;
  private static final int ENTRY_BYTES = 128;
  private static final int DIRENT_BYTES = 24;

  void open(Request request) throws FsException {
    Handle handle = served.reopened(request);
    if (handle == null) {
      Caller caller = served.caller(request);
      if (!caller.checked()) {
        served
            .meta()
            .access()
            .require(caller, served.attributes(request.inode()).attr(), Access.READ);
      }
      handle = served.files().opening().openDirectory(request.inode(), request.unique());
    }
    request.reply().putLong(handle.id()).putLong(0);
  }

  void read(Request request, boolean plus) throws FsException {
    long offset = request.longAt(8);
    ByteBuffer out = request.longReply(request.intAt(16));
    int fixedBytes = DIRENT_BYTES + (plus ? ENTRY_BYTES : 0);
    long askedAt = System.nanoTime();
    List<Directories.Listed> entries =
        served
            .files()
            .directories()
            .read(
                served.caller(request),
                served.handle(request),
                Math.max(0, offset - DOTS),
                out.remaining() / (fixedBytes + 8),
                plus);
    for (long dot = offset; dot < DOTS; dot++) {
      if (plus) {
        served.kernel().putNoEntry(out);
      }
      putDirent(
          out,
          Bytes.of(dot == 0 ? "." : ".."),
          new Entry(FileType.DIRECTORY, dot == 0 ? request.inode() : parentOf(request.inode())),
          dot + 1);
    }
    var inodes = new ArrayList<Long>(entries.size());
    entries.forEach(listed -> inodes.add(listed.entry().inode()));
    Map<Long, Seen> attributes = plus ? served.meta().attributes().getAll(inodes) : Map.of();
    for (Directories.Listed listed : entries) {
      if (out.remaining() < fixedBytes + padded(listed.name())) {
        break;
      }
      if (plus) {
        putEntry(out, request.inode(), listed, attributes.get(listed.entry().inode()), askedAt);
      }
      putDirent(out, listed.name(), listed.entry(), listed.next() + DOTS);
    }
  }

  /** A page may be older than a rename or an unlink, and must not bring the old name back. */
  private void putEntry(
      ByteBuffer out, long directory, Directories.Listed listed, @Nullable Seen seen, long askedAt)
      throws FsException {
    long nameAge =
        seen == null
            ? Long.MAX_VALUE
            : served.meta().namespace().ageOf(directory, listed.name(), seen.inode());
    if (seen == null
        || nameAge == Long.MAX_VALUE
        || served.virtual().lookup(directory, listed.name()) != null) {
      served.kernel().putNoEntry(out);
    } else {
      served
          .kernel()
          .putEntry(
              out,
              served
                  .files()
                  .withPending(new Seen(seen.node(), Math.max(nameAge, seen.ageNanos())), askedAt));
    }
  }

  private long parentOf(long directory) throws FsException {
    long parent =
        directory == Inodes.ROOT ? Inodes.ROOT : served.attributes(directory).attr().parent();
    return parent == served.meta().rootInode() ? Inodes.ROOT : parent;
  }

  private static int padded(Bytes name) {
    return (name.length() + 7) & -8;
  }

  private static void putDirent(ByteBuffer out, Bytes name, Entry entry, long next) {
    out.putLong(entry.inode())
        .putLong(next)
        .putInt(name.length())
        .putInt(entry.type().modeBits() >> 12)
        .put(name.array());
    for (int i = name.length(); i < padded(name); i++) {
      out.put((byte) 0);
    }
  }
}
