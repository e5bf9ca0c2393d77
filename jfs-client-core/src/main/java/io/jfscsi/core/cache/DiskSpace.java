package io.jfscsi.core.cache;

import io.jfscsi.core.linux.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;

/** A file system's size and what is free of it. The JDK does not report inodes. */
record DiskSpace(long bytes, long freeBytes, long inodes, long freeInodes) {
  static DiskSpace of(Path folder) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment answer = arena.allocate(ValueLayout.JAVA_LONG, 16);
      Libc.STATVFS.require(
          "cannot find the free space of " + folder,
          arena.allocateFrom(folder.toString()).address(),
          answer.address());
      // f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree
      long[] field = answer.toArray(ValueLayout.JAVA_LONG);
      return new DiskSpace(field[2] * field[1], field[4] * field[1], field[5], field[6]);
    }
  }

  /** Negative if less than the ratio is free. */
  long spareBytes(double freeRatio) {
    return freeBytes - (long) (bytes * freeRatio);
  }

  /** Some file systems have no fixed number of inodes, and report none. */
  long spareInodes(double freeRatio) {
    return inodes == 0 ? Integer.MAX_VALUE : freeInodes - (long) (inodes * freeRatio);
  }
}
