package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.meta.Xattrs;
import java.io.ByteArrayOutputStream;
import java.util.List;

/** Requests about extended attributes. */
record XattrOperations(Served served, boolean enabled) {
  private static final Bytes CAPABILITY = Bytes.of("security.capability");
  private static final Bytes SELINUX = Bytes.of("security.selinux");
  private static final int MAX_BYTES = 64 << 10;

  void get(Request request) throws FsException {
    Xattrs xattrs = xattrs();
    Bytes name = request.nameAt(8);
    Bytes value =
        isHidden(name) || VirtualFiles.isVirtual(request.inode())
            ? null
            : xattrs.get(served.caller(request), request.inode(), name);
    if (value == null) {
      throw new FsException(Errno.ENODATA, "no such attribute");
    }
    answer(request, value.array());
  }

  void list(Request request) throws FsException {
    Xattrs xattrs = xattrs();
    var names = new ByteArrayOutputStream();
    for (Bytes name :
        VirtualFiles.isVirtual(request.inode()) ? List.<Bytes>of() : xattrs.list(request.inode())) {
      if (!isHidden(name)) {
        names.writeBytes(name.array());
        names.write(0);
      }
    }
    answer(request, names.toByteArray());
  }

  void set(Request request) throws FsException {
    Bytes name = request.nameAt(8);
    Bytes value = Bytes.wrap(request.bytesAt(8 + name.length() + 1, request.intAt(0)));
    xattrs()
        .set(
            served.caller(request),
            Served.changeable(request.inode()),
            allowed(name),
            value,
            request.intAt(4));
  }

  void remove(Request request) throws FsException {
    xattrs()
        .remove(
            served.caller(request), Served.changeable(request.inode()), allowed(request.nameAt(0)));
  }

  /** After ENOSYS the kernel no longer asks, and answers ENOTSUP itself. */
  private Xattrs xattrs() throws FsException {
    if (!enabled) {
      throw new FsException(Errno.ENOSYS, "extended attributes need --enable-xattr");
    }
    return served.meta().xattrs();
  }

  private boolean isHidden(Bytes name) {
    return (name.equals(CAPABILITY) && !served.flags().enableCap())
        || (name.equals(SELINUX) && !served.flags().enableSelinux());
  }

  private Bytes allowed(Bytes name) throws FsException {
    if (isHidden(name)) {
      throw new FsException(Errno.ENOTSUP, name + " is not enabled on this mount");
    }
    return name;
  }

  /** A caller with no buffer asks for the size. */
  private static void answer(Request request, byte[] bytes) throws FsException {
    int capacity = request.intAt(0);
    if (capacity == 0) {
      request.reply().putInt(bytes.length).putInt(0);
    } else if (bytes.length > capacity) {
      throw new FsException(
          bytes.length > MAX_BYTES ? Errno.E2BIG : Errno.ERANGE, "the buffer is too small");
    } else {
      request.longReply(capacity).put(bytes);
    }
  }
}
