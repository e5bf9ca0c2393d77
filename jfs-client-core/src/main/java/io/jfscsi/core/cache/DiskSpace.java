package io.jfscsi.core.cache;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/** A file system's size and what is free of it. The JDK does not report inodes. */
record DiskSpace(long bytes, long freeBytes, long inodes, long freeInodes) {
  @SuppressWarnings("restricted")
  private static final MethodHandle STATVFS =
      Linker.nativeLinker()
          .downcallHandle(
              Linker.nativeLinker().defaultLookup().findOrThrow("statvfs"),
              FunctionDescriptor.of(
                  ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS));

  static DiskSpace of(Path folder) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment answer = arena.allocate(ValueLayout.JAVA_LONG, 16);
      if (statvfs(arena.allocateFrom(folder.toString()), answer) != 0) {
        throw new IOException("cannot find the free space of " + folder);
      }
      // f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree
      long[] field = answer.toArray(ValueLayout.JAVA_LONG);
      return new DiskSpace(field[2] * field[1], field[4] * field[1], field[5], field[6]);
    }
  }

  private static int statvfs(MemorySegment path, MemorySegment answer) {
    try {
      return (int) STATVFS.invokeExact(path, answer);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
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
