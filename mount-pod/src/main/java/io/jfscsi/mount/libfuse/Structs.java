package io.jfscsi.mount.libfuse;

import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Quotas;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.RangeLock;
import io.jfscsi.core.meta.record.Time;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import jnr.ffi.Pointer;
import jnr.ffi.Struct;
import org.jspecify.annotations.Nullable;
import ru.serce.jnrfuse.struct.FileStat;
import ru.serce.jnrfuse.struct.Flock;
import ru.serce.jnrfuse.struct.FuseFileInfo;
import ru.serce.jnrfuse.struct.Statvfs;
import ru.serce.jnrfuse.struct.Timespec;

/**
 * Translates libfuse's structures. Where jnr-fuse has only padding for a field, it goes by offset.
 */
final class Structs {
  private static final int BLOCK_BYTES = 4096;
  private static final int IO_BYTES = 128 << 10;
  private static final long UTIME_NOW = (1 << 30) - 1;
  private static final long UTIME_OMIT = (1 << 30) - 2;

  // In fuse_file_info.
  private static final int WRITEPAGE_AT = 16;
  private static final int BITS_AT = 20;
  private static final int DIRECT_IO = 1;
  private static final int FLOCK_RELEASE = 1 << 4;

  /** By the values of {@code l_type}. */
  private static final List<LockMode> MODES =
      List.of(LockMode.READ, LockMode.WRITE, LockMode.UNLOCK);

  private Structs() {}

  static void put(FileStat stat, long inode, Attr attr) {
    stat.st_ino.set(inode);
    stat.st_mode.set(attr.type().modeBits() | attr.mode());
    stat.st_nlink.set(attr.nlink());
    stat.st_uid.set(attr.uid());
    stat.st_gid.set(attr.gid());
    stat.st_rdev.set(Integer.toUnsignedLong(attr.rdev()));
    stat.st_size.set(attr.length());
    stat.st_blksize.set(IO_BYTES);
    stat.st_blocks.set(Math.ceilDiv(attr.length(), 512));
    put(stat.st_atim, attr.atime());
    put(stat.st_mtim, attr.mtime());
    put(stat.st_ctim, attr.ctime());
  }

  private static void put(Timespec target, Time time) {
    target.tv_sec.set(time.seconds());
    target.tv_nsec.set(time.nanos());
  }

  static void put(Statvfs stat, Quotas.Space space) {
    stat.f_bsize.set(BLOCK_BYTES);
    stat.f_frsize.set(BLOCK_BYTES);
    stat.f_blocks.set(Math.ceilDiv(space.totalBytes(), BLOCK_BYTES));
    stat.f_bfree.set(space.freeBytes() / BLOCK_BYTES);
    stat.f_bavail.set(space.freeBytes() / BLOCK_BYTES);
    stat.f_files.set(space.usedInodes() + space.freeInodes());
    stat.f_ffree.set(space.freeInodes());
    stat.f_namemax.set(255);
  }

  /** Null says that nothing is in the way. */
  static void put(Flock target, @Nullable RangeLock lock) {
    target.l_type.set(MODES.indexOf(lock == null ? LockMode.UNLOCK : lock.mode()));
    if (lock != null) {
      target.l_start.set(lock.start());
      target.l_len.set(lock.end() == Long.MAX_VALUE ? 0 : lock.end() - lock.start() + 1);
      target.l_pid.set(lock.pid());
    }
  }

  static RangeLock range(Flock lock) {
    long start = lock.l_start.longValue();
    long length = lock.l_len.longValue();
    return new RangeLock(
        MODES.get(lock.l_type.intValue()),
        lock.l_pid.intValue(),
        start,
        length == 0 ? Long.MAX_VALUE : start + length - 1);
  }

  static AttrChange times(Timespec atime, Timespec mtime) {
    var change = new AttrChange();
    apply(atime, change::atimeNow, change::atime);
    apply(mtime, change::mtimeNow, change::mtime);
    return change;
  }

  private static void apply(Timespec time, Runnable now, Consumer<Time> given) {
    long nanos = time.tv_nsec.longValue();
    if (nanos == UTIME_NOW) {
      now.run();
    } else if (nanos != UTIME_OMIT) {
      given.accept(new Time(time.tv_sec.longValue(), (int) nanos));
    }
  }

  /** An id of -1 stays as it is. */
  static AttrChange owner(int uid, int gid) {
    var change = new AttrChange();
    if (uid != -1) {
      change.uid(uid);
    }
    if (gid != -1) {
      change.gid(gid);
    }
    return change;
  }

  static void bypassPageCache(FuseFileInfo info) {
    Struct.getMemory(info).putInt(BITS_AT, DIRECT_IO);
  }

  static boolean endsFlock(FuseFileInfo info) {
    return (Struct.getMemory(info).getInt(BITS_AT) & FLOCK_RELEASE) != 0;
  }

  static boolean isFromMapping(FuseFileInfo info) {
    return Struct.getMemory(info).getInt(WRITEPAGE_AT) != 0;
  }

  static MemorySegment segment(Pointer buffer, long size) {
    return MemorySegment.ofAddress(buffer.address()).reinterpret(size);
  }
}
