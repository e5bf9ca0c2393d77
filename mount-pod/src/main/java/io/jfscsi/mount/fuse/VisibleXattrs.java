package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Xattrs;
import io.jfscsi.core.options.FuseFlags;
import io.jfscsi.core.volume.Volume;
import java.io.ByteArrayOutputStream;
import java.util.List;

/** Extended attributes, as far as a mount's flags let applications see them. */
public record VisibleXattrs(Volume volume, FuseFlags flags) {
  private static final Bytes CAPABILITY = Bytes.of("security.capability");
  private static final Bytes SELINUX = Bytes.of("security.selinux");
  private static final int MAX_BYTES = 64 << 10;

  public byte[] get(Caller caller, long inode, Bytes name) throws FsException {
    Xattrs xattrs = xattrs();
    Bytes value =
        isHidden(name) || VirtualFiles.isVirtual(inode) ? null : xattrs.get(caller, inode, name);
    if (value == null) {
      throw new FsException(Errno.ENODATA, "no such attribute");
    }
    return value.array();
  }

  /** Each name ends in a zero byte. */
  public byte[] list(long inode) throws FsException {
    Xattrs xattrs = xattrs();
    var names = new ByteArrayOutputStream();
    for (Bytes name : VirtualFiles.isVirtual(inode) ? List.<Bytes>of() : xattrs.list(inode)) {
      if (!isHidden(name)) {
        names.writeBytes(name.array());
        names.write(0);
      }
    }
    return names.toByteArray();
  }

  public void set(Caller caller, long inode, Bytes name, Bytes value, int how) throws FsException {
    xattrs().set(caller, Served.changeable(inode), allowed(name), value, how);
  }

  public void remove(Caller caller, long inode, Bytes name) throws FsException {
    xattrs().remove(caller, Served.changeable(inode), allowed(name));
  }

  public static void requireFit(byte[] answer, long capacity) throws FsException {
    if (answer.length > capacity) {
      throw new FsException(
          answer.length > MAX_BYTES ? Errno.E2BIG : Errno.ERANGE, "the buffer is too small");
    }
  }

  /** After ENOSYS the kernel no longer asks, and answers ENOTSUP itself. */
  private Xattrs xattrs() throws FsException {
    if (!flags.enableXattr() && !volume.setting().aclEnabled()) {
      throw new FsException(Errno.ENOSYS, "extended attributes need --enable-xattr");
    }
    return volume.meta().xattrs();
  }

  private boolean isHidden(Bytes name) {
    return (name.equals(CAPABILITY) && !flags.enableCap())
        || (name.equals(SELINUX) && !flags.enableSelinux());
  }

  private Bytes allowed(Bytes name) throws FsException {
    if (isHidden(name)) {
      throw new FsException(Errno.ENOTSUP, name + " is not enabled on this mount");
    }
    return name;
  }
}
