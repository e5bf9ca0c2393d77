package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.fs.Handle;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Seen;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.options.FuseFlags;
import org.jspecify.annotations.Nullable;

/** What the operations of one mount share. */
record Served(
    FileSystem files, VirtualFiles virtual, KernelCache kernel, Callers callers, FuseFlags flags) {
  Metadata meta() {
    return files.meta();
  }

  Caller caller(Request request) {
    return callers.of(request);
  }

  /** The handle that a request begins with. */
  Handle handle(Request request) throws FsException {
    return files.handles().get(request.longAt(0));
  }

  /** The handle that a predecessor opened for this request, or null. */
  @Nullable Handle reopened(Request request) {
    return request.isReplayed() ? files.handles().openedFor(request.unique()) : null;
  }

  Seen attributes(long inode) throws FsException {
    return VirtualFiles.isVirtual(inode)
        ? new Seen(new Node(inode, virtual.attr(inode)), 0)
        : files.attributes(inode);
  }

  /** A name that is about to be made, moved or removed. */
  Bytes changeable(long parent, Bytes name) throws FsException {
    if (virtual.lookup(parent, name) != null) {
      throw new FsException(Errno.EPERM, "'" + name + "' is the name of a virtual file");
    }
    return name;
  }

  /** An inode that is about to be changed. */
  static long changeable(long inode) throws FsException {
    if (VirtualFiles.isVirtual(inode)) {
      throw new FsException(Errno.EPERM, "a virtual file cannot be changed");
    }
    return inode;
  }
}
