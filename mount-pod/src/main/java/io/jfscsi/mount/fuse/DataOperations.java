package io.jfscsi.mount.fuse;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.fs.Handle;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.metrics.MountMetrics;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Requests about the bytes of an open file. */
record DataOperations(Served served) {
  private static final int WRITE_FROM_MAPPING = 1;
  private static final int WRITE_KILLS_PRIVILEGES = 4;
  private static final int O_DSYNC = 010000;
  private static final int SEEK_HOLE = 4;

  void read(Request request) throws FsException {
    long offset = request.longAt(8);
    int size = Math.min(request.intAt(16), Request.MAX_DATA_BYTES);
    ByteBuffer out = request.longReply(size);
    if (VirtualFiles.isVirtual(request.inode())) {
      out.put(served.virtual().read(request.inode(), request.longAt(0), offset, size));
      return;
    }
    int count = served.files().read(served.handle(request), offset, request.replyData(size));
    out.position(out.position() + count);
    MountMetrics.READS.observe(count);
  }

  void write(Request request) throws FsException {
    int size = request.intAt(16);
    if (VirtualFiles.isVirtual(request.inode())) {
      served.virtual().write(request.longAt(0), request.bytesAt(40, size));
    } else {
      Handle handle = served.handle(request);
      int flags = (request.intAt(20) & WRITE_FROM_MAPPING) != 0 ? 0 : request.intAt(32);
      if ((request.intAt(20) & WRITE_KILLS_PRIVILEGES) != 0) {
        dropPrivileges(request);
      }
      long offset = request.longAt(8);
      MemorySegment data = request.dataAt(40, size);
      if ((flags & Handle.APPEND) != 0) {
        offset = served.files().append(handle, data, request.lane(), request.unique());
      } else {
        served.files().write(handle, offset, data);
      }
      // The kernel appends at the size it remembers, which another mount may have outdated.
      if (offset != request.longAt(8) || request.isReplayed()) {
        served.kernel().contentChanged(request.inode());
      }
      if ((flags & O_DSYNC) != 0) {
        served.files().flush(handle);
      }
      MountMetrics.WRITES.observe(size);
    }
    request.reply().putInt(size).putInt(0);
  }

  private void dropPrivileges(Request request) throws FsException {
    if ((served.attributes(request.inode()).attr().mode() & (Attr.SETUID | Attr.SETGID)) != 0) {
      served
          .files()
          .setAttributes(
              served.caller(request),
              request.inode(),
              new AttrChange().killPrivileges().byHandle());
      served.kernel().inodeChanged(request.inode());
    }
  }

  void sync(Request request) throws FsException {
    if (!VirtualFiles.isVirtual(request.inode())) {
      served.files().flush(served.handle(request));
    }
  }

  void fallocate(Request request) throws FsException {
    Served.changeable(request.inode());
    served
        .files()
        .fallocate(
            served.caller(request),
            served.handle(request),
            request.intAt(24),
            request.longAt(8),
            request.longAt(16));
  }

  void copyRange(Request request) throws FsException {
    if (VirtualFiles.isVirtual(request.inode()) || VirtualFiles.isVirtual(request.longAt(16))) {
      throw new FsException(Errno.EXDEV, "a virtual file has no slices");
    }
    long count =
        served
            .files()
            .copyRange(
                served.caller(request),
                served.handle(request),
                request.longAt(8),
                served.files().handles().get(request.longAt(24)),
                request.longAt(32),
                request.longAt(40));
    request.reply().putInt((int) count).putInt(0);
  }

  void seek(Request request) throws FsException {
    if (VirtualFiles.isVirtual(request.inode())) {
      throw new FsException(Errno.EINVAL, "a virtual file has no size");
    }
    long offset =
        served
            .files()
            .seek(served.handle(request), request.longAt(8), request.intAt(16) == SEEK_HOLE);
    request.reply().putLong(offset);
  }
}
