package io.jfscsi.mount.libfuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.AccessLog;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.metrics.MountMetrics;
import io.jfscsi.core.options.FuseFlags;
import io.jfscsi.mount.fuse.Callers;
import io.jfscsi.mount.fuse.VisibleXattrs;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Pointer;
import jnr.ffi.Struct;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import ru.serce.jnrfuse.FuseFillDir;
import ru.serce.jnrfuse.FuseStubFS;
import ru.serce.jnrfuse.struct.FileStat;
import ru.serce.jnrfuse.struct.Flock;
import ru.serce.jnrfuse.struct.FuseContext;
import ru.serce.jnrfuse.struct.FuseFileInfo;
import ru.serce.jnrfuse.struct.Statvfs;
import ru.serce.jnrfuse.struct.Timespec;

/** Routes each of libfuse's callbacks, and turns failures into errnos. */
final class Operations extends FuseStubFS {
  private static final Logger LOG = LoggerFactory.getLogger(Operations.class);
  private static final int MAX_TRIES = 4;

  /** In fuse_operations. */
  private static final int FLAGS_AT = 38 * Long.BYTES;

  /** Calls on handles need no path, and utimens may leave one time alone. */
  private static final int NULLPATH_OK_NOPATH_UTIME_OMIT_OK = 0b111;

  // In fuse_conn_info.
  private static final int WANT_AT = 24;
  private static final int DONT_MASK = 1 << 6;

  private interface Action {
    void run(Caller caller) throws FsException;
  }

  private interface Counting {
    int run(Caller caller) throws FsException;
  }

  private final Session session =
      LibraryLoader.create(Session.class).failImmediately().load("libfuse.so.2");
  private final Tree tree;
  private final OpenFiles open;
  private final VisibleXattrs xattrs;
  private final Callers callers;
  private final boolean kernelChecks;
  private final Runnable onInit;

  Operations(
      Tree tree, VisibleXattrs xattrs, FuseFlags flags, boolean kernelChecks, Runnable onInit) {
    this.tree = tree;
    this.xattrs = xattrs;
    this.kernelChecks = kernelChecks;
    this.onInit = onInit;
    open = new OpenFiles(tree, !flags.openCache().isZero());
    callers = new Callers(flags);
    Struct.getMemory(fuseOperations).putInt(FLAGS_AT, NULLPATH_OK_NOPATH_UTIME_OMIT_OK);
  }

  /**
   * Mounts, and returns zero after the unmount. Unlike {@link #mount}, it leaves signals to the
   * caller.
   */
  int serve(Path point, List<String> options) {
    String[] arguments = {"jfs", "-f", "-o", String.join(",", options), point.toString()};
    return libFuse.fuse_main_real(
        arguments.length, arguments, fuseOperations, Struct.size(fuseOperations), null);
  }

  private int answer(String operation, @Nullable String path, Action action) {
    return count(
        operation,
        path,
        caller -> {
          action.run(caller);
          return 0;
        });
  }

  private int count(String operation, @Nullable String path, Counting call) {
    long start = System.nanoTime();
    FuseContext context = getContext();
    int uid = context.uid.intValue();
    int gid = context.gid.intValue();
    int pid = context.pid.intValue();
    Errno errno = null;
    int result = 0;
    try {
      result =
          repeatWhileStale(
              path,
              call,
              callers.of(uid, gid, pid, kernelChecks, () -> session.fuse_interrupted() != 0, null));
    } catch (FsException e) {
      errno = e.errno();
      if (errno == Errno.EIO) {
        LOG.warn("{} failed: {}", operation, e.getMessage());
      }
    } catch (RuntimeException | Error e) {
      // JNR would answer with zero, which means success.
      errno = Errno.EIO;
      LOG.error("{} failed", operation, e);
    }
    MountMetrics.OPERATIONS.observeSince(start);
    AccessLog log = tree.virtual().accessLog();
    if (log.enabled() && path != null) {
      log.record(uid, gid, pid, operation, path, errno, System.nanoTime() - start);
    }
    return errno == null ? result : -errno.number();
  }

  /** A cached name may lead to an inode that another mount has removed. */
  private int repeatWhileStale(@Nullable String path, Counting call, Caller caller)
      throws FsException {
    for (int tries = 1; ; tries++) {
      try {
        return call.run(caller);
      } catch (FsException e) {
        if (e.errno() != Errno.ESTALE || path == null || tries == MAX_TRIES) {
          throw e;
        }
        tree.distrust(path);
      }
    }
  }

  private NewNode node(FileType type, long mode, long rdev) {
    return new NewNode(
        type,
        (int) mode & 07777,
        callers.umask(getContext().umask.intValue()),
        (int) rdev,
        Bytes.EMPTY);
  }

  /** A caller with no buffer asks for the size. */
  private static int give(byte[] bytes, Pointer buffer, long capacity) throws FsException {
    if (capacity > 0) {
      VisibleXattrs.requireFit(bytes, capacity);
      buffer.put(0, bytes, 0, bytes.length);
    }
    return bytes.length;
  }

  /** The umask is ours to apply, as a default ACL overrides it. */
  @Override
  public @Nullable Pointer init(Pointer connection) {
    connection.putInt(WANT_AT, connection.getInt(WANT_AT) | DONT_MASK);
    onInit.run();
    return null;
  }

  @Override
  public int getattr(String path, FileStat stat) {
    return answer("getattr", path, caller -> stat(tree.inode(caller, path), stat));
  }

  @Override
  public int fgetattr(@Nullable String path, FileStat stat, FuseFileInfo info) {
    return answer("getattr", null, _ -> stat(open.inode(info), stat));
  }

  private void stat(long inode, FileStat stat) throws FsException {
    Structs.put(stat, inode, tree.attr(inode));
  }

  @Override
  public int access(String path, int mask) {
    return answer(
        "access",
        path,
        caller ->
            tree.files()
                .meta()
                .access()
                .require(caller, tree.attr(tree.inode(caller, path)), mask));
  }

  @Override
  public int statfs(String path, Statvfs stat) {
    return answer(
        "statfs",
        path,
        caller -> {
          long inode = tree.inode(caller, path);
          Structs.put(
              stat,
              tree.files()
                  .meta()
                  .quotas()
                  .space(VirtualFiles.isVirtual(inode) ? Inodes.ROOT : inode, true));
        });
  }

  @Override
  public int readlink(String path, Pointer buffer, long size) {
    return answer(
        "readlink",
        path,
        caller -> {
          byte[] target = tree.namespace().readlink(tree.inode(caller, path)).array();
          give(Arrays.copyOf(target, target.length + 1), buffer, size);
        });
  }

  @Override
  public int mknod(String path, long mode, long rdev) {
    return answer(
        "mknod",
        path,
        caller -> tree.make(caller, path, node(FileType.ofMode((int) mode), mode, rdev)));
  }

  @Override
  public int mkdir(String path, long mode) {
    return answer(
        "mkdir", path, caller -> tree.make(caller, path, node(FileType.DIRECTORY, mode, 0)));
  }

  @Override
  public int symlink(String target, String path) {
    return answer(
        "symlink", path, caller -> tree.make(caller, path, NewNode.symlink(Tree.bytes(target))));
  }

  @Override
  public int link(String existing, String path) {
    return answer("link", path, caller -> tree.link(caller, existing, path));
  }

  @Override
  public int unlink(String path) {
    return answer("unlink", path, caller -> tree.unlink(caller, path));
  }

  @Override
  public int rmdir(String path) {
    return answer("rmdir", path, caller -> tree.rmdir(caller, path));
  }

  @Override
  public int rename(String from, String to) {
    return answer("rename", from, caller -> tree.rename(caller, from, to));
  }

  @Override
  public int chmod(String path, long mode) {
    return change(path, new AttrChange().mode((int) mode));
  }

  @Override
  public int chown(String path, long uid, long gid) {
    return change(path, Structs.owner((int) uid, (int) gid));
  }

  @Override
  public int truncate(String path, long size) {
    return change(path, new AttrChange().length(size));
  }

  @Override
  public int utimens(String path, Timespec[] times) {
    return change(path, Structs.times(times[0], times[1]));
  }

  private int change(String path, AttrChange change) {
    return answer("setattr", path, caller -> tree.change(caller, path, change));
  }

  @Override
  public int getxattr(String path, String name, Pointer value, long size) {
    return count(
        "getxattr",
        path,
        caller ->
            give(xattrs.get(caller, tree.inode(caller, path), Tree.bytes(name)), value, size));
  }

  @Override
  public int listxattr(String path, Pointer list, long size) {
    return count(
        "listxattr", path, caller -> give(xattrs.list(tree.inode(caller, path)), list, size));
  }

  @Override
  public int setxattr(String path, String name, Pointer value, long size, int flags) {
    return answer(
        "setxattr",
        path,
        caller ->
            xattrs.set(
                caller,
                tree.inode(caller, path),
                Tree.bytes(name),
                Bytes.wrap(Structs.segment(value, size).toArray(ValueLayout.JAVA_BYTE)),
                flags));
  }

  @Override
  public int removexattr(String path, String name) {
    return answer(
        "removexattr",
        path,
        caller -> xattrs.remove(caller, tree.inode(caller, path), Tree.bytes(name)));
  }

  @Override
  public int open(String path, FuseFileInfo info) {
    return answer("open", path, caller -> open.open(caller, path, info));
  }

  @Override
  public int create(String path, long mode, FuseFileInfo info) {
    return answer(
        "create", path, caller -> open.create(caller, path, node(FileType.FILE, mode, 0), info));
  }

  @Override
  public int read(
      @Nullable String path, Pointer buffer, long size, long offset, FuseFileInfo info) {
    return count("read", null, _ -> open.read(info, offset, Structs.segment(buffer, size)));
  }

  @Override
  public int write(
      @Nullable String path, Pointer buffer, long size, long offset, FuseFileInfo info) {
    return count(
        "write", null, caller -> open.write(caller, info, offset, Structs.segment(buffer, size)));
  }

  @Override
  public int ftruncate(@Nullable String path, long size, FuseFileInfo info) {
    return answer("setattr", null, caller -> open.truncate(caller, info, size));
  }

  @Override
  public int fallocate(
      @Nullable String path, int mode, long offset, long length, FuseFileInfo info) {
    return answer("fallocate", null, caller -> open.fallocate(caller, info, mode, offset, length));
  }

  @Override
  public int flush(@Nullable String path, FuseFileInfo info) {
    return answer("flush", null, _ -> open.flush(info));
  }

  @Override
  public int fsync(@Nullable String path, int dataOnly, FuseFileInfo info) {
    return answer("fsync", null, _ -> open.sync(info));
  }

  @Override
  public int release(@Nullable String path, FuseFileInfo info) {
    return answer("release", null, _ -> open.release(info));
  }

  @Override
  public int lock(@Nullable String path, FuseFileInfo info, int command, Flock lock) {
    return answer("lock", null, caller -> open.lock(caller, info, command, lock));
  }

  @Override
  public int flock(@Nullable String path, FuseFileInfo info, int operation) {
    return answer("flock", null, caller -> open.flock(caller, info, operation));
  }

  @Override
  public int opendir(String path, FuseFileInfo info) {
    return answer("opendir", path, caller -> open.openDirectory(caller, path, info));
  }

  @Override
  public int readdir(
      @Nullable String path, Pointer reply, FuseFillDir filler, long offset, FuseFileInfo info) {
    return answer("readdir", null, caller -> open.list(caller, info, offset, reply, filler));
  }

  @Override
  public int releasedir(@Nullable String path, FuseFileInfo info) {
    return answer("releasedir", null, _ -> open.release(info));
  }
}
