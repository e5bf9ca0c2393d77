package io.jfscsi.mount.libfuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.fs.Directories;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.fs.Handle;
import io.jfscsi.core.fs.Opening;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.RangeLock;
import io.jfscsi.core.metrics.MountMetrics;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jnr.ffi.Pointer;
import jnr.ffi.Struct;
import ru.serce.jnrfuse.FuseFillDir;
import ru.serce.jnrfuse.struct.FileStat;
import ru.serce.jnrfuse.struct.Flock;
import ru.serce.jnrfuse.struct.FuseFileInfo;

/**
 * Operations on open files and directories. libfuse gives the kernel one inode for each path and
 * cannot make it drop pages, so pages could hold bytes that another mount has changed, or those of
 * a replaced file. Files therefore bypass the page cache unless the mount has given up that
 * consistency.
 */
final class OpenFiles {
  private static final int O_DSYNC = 010000;
  private static final int F_GETLK = 5;
  private static final int F_SETLKW = 7;
  private static final int LOCK_SH = 1;
  private static final int LOCK_EX = 2;
  private static final int LOCK_NB = 4;
  private static final int DOTS = 2;
  private static final int ENTRIES_PER_REPLY = 128;

  private final Tree tree;
  private final FileSystem files;
  private final boolean pageCache;

  /**
   * The inodes of open virtual files, by the complement of their handles, which no other handle
   * equals.
   */
  private final Map<Long, Long> virtual = new ConcurrentHashMap<>();

  OpenFiles(Tree tree, boolean pageCache) {
    this.tree = tree;
    this.files = tree.files();
    this.pageCache = pageCache;
  }

  private Handle handle(FuseFileInfo info) throws FsException {
    if (isVirtual(info)) {
      throw new FsException(Errno.EPERM, "a virtual file can only be read and written");
    }
    return files.handles().get(info.fh.get());
  }

  private boolean isVirtual(FuseFileInfo info) {
    return virtual.containsKey(info.fh.get());
  }

  long inode(FuseFileInfo info) throws FsException {
    return virtual.get(info.fh.get()) instanceof Long inode ? inode : handle(info).inode();
  }

  void open(Caller caller, String path, FuseFileInfo info) throws FsException {
    long inode = tree.inode(caller, path);
    int flags = info.flags.get();
    if (VirtualFiles.isVirtual(inode)) {
      long id = ~tree.virtual().open(caller, inode, (flags & 3) != Handle.READ_ONLY);
      virtual.put(id, inode);
      info.fh.set(id);
      Structs.bypassPageCache(info);
    } else {
      hand(openByName(caller, path, inode, flags), info);
    }
  }

  /**
   * The second try takes the file that the name led to a moment ago, however often another mount
   * replaces it.
   */
  private Opening.Opened openByName(Caller caller, String path, long inode, int flags)
      throws FsException {
    try {
      return files.opening().open(caller, inode, flags, 0, true);
    } catch (FsException e) {
      if (e.errno() != Errno.ESTALE) {
        throw e;
      }
      tree.distrust(path);
      return files.opening().open(caller, tree.inode(caller, path), flags, 0, false);
    }
  }

  void create(Caller caller, String path, NewNode what, FuseFileInfo info) throws FsException {
    Tree.Place place = tree.place(caller, path);
    hand(
        files.opening().create(caller, place.parent(), place.name(), what, info.flags.get(), 0),
        info);
  }

  private void hand(Opening.Opened opened, FuseFileInfo info) {
    info.fh.set(opened.handle().id());
    if (!pageCache) {
      Structs.bypassPageCache(info);
    }
  }

  int read(FuseFileInfo info, long offset, MemorySegment into) throws FsException {
    if (isVirtual(info)) {
      byte[] bytes =
          tree.virtual().read(inode(info), ~info.fh.get(), offset, (int) into.byteSize());
      into.copyFrom(MemorySegment.ofArray(bytes));
      return bytes.length;
    }
    int count = files.read(handle(info), offset, into);
    MountMetrics.READS.observe(count);
    return count;
  }

  int write(Caller caller, FuseFileInfo info, long offset, MemorySegment data) throws FsException {
    if (isVirtual(info)) {
      tree.virtual().write(~info.fh.get(), data.toArray(ValueLayout.JAVA_BYTE));
      return (int) data.byteSize();
    }
    Handle handle = handle(info);
    int flags = Structs.isFromMapping(info) ? 0 : info.flags.get();
    // Past the page cache, the kernel leaves this to us.
    if (!pageCache
        && !caller.isRoot()
        && (tree.attr(handle.inode()).mode() & (Attr.SETUID | Attr.SETGID)) != 0) {
      files.setAttributes(caller, handle.inode(), new AttrChange().killPrivileges().byHandle());
    }
    if ((flags & Handle.APPEND) == 0) {
      files.write(handle, offset, data);
    } else {
      files.append(handle, data);
    }
    if ((flags & O_DSYNC) != 0) {
      files.flush(handle);
    }
    MountMetrics.WRITES.observe((int) data.byteSize());
    return (int) data.byteSize();
  }

  void truncate(Caller caller, FuseFileInfo info, long length) throws FsException {
    files.setAttributes(caller, handle(info).inode(), new AttrChange().length(length).byHandle());
  }

  void fallocate(Caller caller, FuseFileInfo info, int mode, long offset, long length)
      throws FsException {
    files.fallocate(caller, handle(info), mode, offset, length);
  }

  void sync(FuseFileInfo info) throws FsException {
    if (!isVirtual(info)) {
      files.flush(handle(info));
    }
  }

  /** Comes with each close(2). libfuse then ends the owner's POSIX locks through {@link #lock}. */
  void flush(FuseFileInfo info) throws FsException {
    if (!isVirtual(info) && handle(info).isWritable()) {
      sync(info);
    }
  }

  void release(FuseFileInfo info) throws FsException {
    if (virtual.remove(info.fh.get()) != null) {
      tree.virtual().release(~info.fh.get());
      return;
    }
    Handle handle = handle(info);
    try {
      if (Structs.endsFlock(info)) {
        files.locks().flock(Caller.ROOT, handle, info.lock_owner.get(), LockMode.UNLOCK, false);
      }
    } finally {
      files.release(handle);
    }
  }

  void lock(Caller caller, FuseFileInfo info, int command, Flock lock) throws FsException {
    RangeLock range = Structs.range(lock);
    long owner = info.lock_owner.get();
    if (command == F_GETLK) {
      Structs.put(lock, files.meta().locks().testRange(handle(info).inode(), owner, range));
    } else if (range.mode() != LockMode.UNLOCK
        || range.start() != 0
        || range.end() != Long.MAX_VALUE) {
      files.locks().setRange(caller, handle(info), owner, range, command == F_SETLKW);
    } else if (!isVirtual(info)) {
      files.locks().closedBy(handle(info), owner);
    }
  }

  void flock(Caller caller, FuseFileInfo info, int operation) throws FsException {
    LockMode mode =
        switch (operation & ~LOCK_NB) {
          case LOCK_SH -> LockMode.READ;
          case LOCK_EX -> LockMode.WRITE;
          default -> LockMode.UNLOCK;
        };
    files
        .locks()
        .flock(caller, handle(info), info.lock_owner.get(), mode, (operation & LOCK_NB) == 0);
  }

  void openDirectory(Caller caller, String path, FuseFileInfo info) throws FsException {
    long inode = tree.inode(caller, path);
    if (!caller.checked()) {
      files.meta().access().require(caller, tree.attr(inode), Access.READ);
    }
    info.fh.set(files.opening().openDirectory(inode, 0).id());
  }

  /** Fills one reply. The offsets 1 and 2 follow "." and "..". */
  void list(Caller caller, FuseFileInfo info, long offset, Pointer reply, FuseFillDir filler)
      throws FsException {
    Handle handle = handle(info);
    var entries = new ArrayList<Directories.Listed>();
    for (long dot = offset; dot < DOTS; dot++) {
      long inode =
          dot == 0 || handle.inode() == Inodes.ROOT
              ? handle.inode()
              : tree.attr(handle.inode()).parent();
      entries.add(
          new Directories.Listed(
              Bytes.of(dot == 0 ? "." : ".."),
              new Entry(
                  FileType.DIRECTORY, inode == files.meta().rootInode() ? Inodes.ROOT : inode),
              dot + 1 - DOTS));
    }
    entries.addAll(
        files
            .directories()
            .read(caller, handle, Math.max(0, offset - DOTS), ENTRIES_PER_REPLY, false));
    var stat = new FileStat(reply.getRuntime());
    for (Directories.Listed listed : entries) {
      stat.st_ino.set(listed.entry().inode());
      stat.st_mode.set(listed.entry().type().modeBits());
      var name = ByteBuffer.wrap(Arrays.copyOf(listed.name().array(), listed.name().length() + 1));
      if (filler.apply(reply, name, Struct.getMemory(stat), listed.next() + DOTS) != 0) {
        return;
      }
    }
  }
}
