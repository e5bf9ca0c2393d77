package io.jfscsi.mount.fuse;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Quotas;
import io.jfscsi.core.meta.Seen;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Time;
import java.nio.ByteBuffer;

/** Requests about an inode's attributes and flags, and about free space. */
record AttributeOperations(Served served) {
  private static final int MODE = 1;
  private static final int UID = 1 << 1;
  private static final int GID = 1 << 2;
  private static final int SIZE = 1 << 3;
  private static final int ATIME = 1 << 4;
  private static final int MTIME = 1 << 5;
  private static final int BY_HANDLE = 1 << 6;
  private static final int ATIME_NOW = 1 << 7;
  private static final int MTIME_NOW = 1 << 8;
  private static final int KILL_PRIVILEGES = 1 << 11;

  private static final int GET_FLAGS = 0x6601;
  private static final int SET_FLAGS = 0x6602;
  private static final int GET_XFLAGS = 0x581F;
  private static final int CHATTR_SECURE_DELETE = 0x01;
  private static final int CHATTR_IMMUTABLE = 0x10;
  private static final int CHATTR_APPEND = 0x20;

  private static final int BLOCK_BYTES = 4096;

  void get(Request request) throws FsException {
    served.kernel().putAttributes(request.reply(), served.attributes(request.inode()));
  }

  void set(Request request) throws FsException {
    long inode = Served.changeable(request.inode());
    Attr attr = served.files().setAttributes(served.caller(request), inode, change(request));
    served.kernel().putAttributes(request.reply(), new Seen(new Node(inode, attr), 0));
  }

  private static AttrChange change(Request request) {
    int valid = request.intAt(0);
    var change = new AttrChange();
    if ((valid & MODE) != 0) {
      change.mode(request.intAt(68));
    }
    if ((valid & UID) != 0) {
      change.uid(request.intAt(76));
    }
    if ((valid & GID) != 0) {
      change.gid(request.intAt(80));
    }
    if ((valid & SIZE) != 0) {
      change.length(request.longAt(16));
    }
    if ((valid & ATIME_NOW) != 0) {
      change.atimeNow();
    } else if ((valid & ATIME) != 0) {
      change.atime(new Time(request.longAt(32), request.intAt(56)));
    }
    if ((valid & MTIME_NOW) != 0) {
      change.mtimeNow();
    } else if ((valid & MTIME) != 0) {
      change.mtime(new Time(request.longAt(40), request.intAt(60)));
    }
    if ((valid & BY_HANDLE) != 0) {
      change.byHandle();
    }
    if ((valid & KILL_PRIVILEGES) != 0) {
      change.killPrivileges();
    }
    return change;
  }

  void access(Request request) throws FsException {
    served
        .meta()
        .access()
        .require(
            served.caller(request), served.attributes(request.inode()).attr(), request.intAt(0));
  }

  void statfs(Request request) throws FsException {
    Quotas.Space space =
        served
            .meta()
            .quotas()
            .space(VirtualFiles.isVirtual(request.inode()) ? Inodes.ROOT : request.inode(), true);
    long free = space.freeBytes() / BLOCK_BYTES;
    request
        .reply()
        .putLong(Math.ceilDiv(space.totalBytes(), BLOCK_BYTES))
        .putLong(free)
        .putLong(free)
        .putLong(space.usedInodes() + space.freeInodes())
        .putLong(space.freeInodes())
        .putInt(BLOCK_BYTES)
        .putInt(255)
        .putInt(BLOCK_BYTES)
        .put(new byte[28]);
  }

  /** The calls behind lsattr(1) and chattr(1). */
  void ioctl(Request request) throws FsException {
    // The upper half holds the argument's size, which differs between callers.
    int command = served.flags().enableIoctl() ? request.intAt(12) & 0xFFFF : 0;
    if (command != GET_FLAGS && command != SET_FLAGS && command != GET_XFLAGS) {
      throw new FsException(Errno.ENOTTY, "no such ioctl");
    }
    Attr attr = served.attributes(request.inode()).attr();
    int immutable = attr.has(Attr.IMMUTABLE) ? CHATTR_IMMUTABLE : 0;
    int append = attr.has(Attr.APPEND_ONLY) ? CHATTR_APPEND : 0;
    ByteBuffer out = request.reply().put(new byte[16]);
    if (command == SET_FLAGS) {
      setFlags(request, attr);
    } else {
      int flags =
          command == GET_XFLAGS
              ? (immutable | append) >> 1
              : immutable | append | (attr.has(Attr.SKIP_TRASH) ? CHATTR_SECURE_DELETE : 0);
      out.putInt(flags).put(new byte[Math.clamp(request.intAt(28) - 4L, 0, 24)]);
    }
  }

  private void setFlags(Request request, Attr attr) throws FsException {
    int wanted = request.intAt(32);
    if ((wanted & ~(CHATTR_SECURE_DELETE | CHATTR_IMMUTABLE | CHATTR_APPEND)) != 0) {
      throw new FsException(Errno.ENOTSUP, "only the flags i, a and s can be set");
    }
    int flags =
        (attr.flags() & ~(Attr.IMMUTABLE | Attr.APPEND_ONLY | Attr.SKIP_TRASH))
            | ((wanted & CHATTR_IMMUTABLE) != 0 ? Attr.IMMUTABLE : 0)
            | ((wanted & CHATTR_APPEND) != 0 ? Attr.APPEND_ONLY : 0)
            | ((wanted & CHATTR_SECURE_DELETE) != 0 ? Attr.SKIP_TRASH : 0);
    served.files().settle(request.inode());
    served
        .files()
        .setAttributes(
            served.caller(request),
            Served.changeable(request.inode()),
            new AttrChange().flags(flags));
  }
}
