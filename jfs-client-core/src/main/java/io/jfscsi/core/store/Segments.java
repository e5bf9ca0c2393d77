package io.jfscsi.core.store;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.zip.CRC32C;

/** Whole-segment file I/O and checksums. */
public final class Segments {
  // The JDK moves heap bytes through a direct buffer of the same size, which each thread keeps.
  private static final int HEAP_STEP_BYTES = 64 << 10;

  private Segments() {}

  public static void read(FileChannel file, long position, MemorySegment into) throws IOException {
    for (long done = 0; done < into.byteSize(); ) {
      int count = file.read(rest(into, done), position + done);
      if (count < 0) {
        throw new EOFException("the file is shorter than expected");
      }
      done += count;
    }
  }

  public static void write(FileChannel file, long position, MemorySegment data) throws IOException {
    for (long done = 0; done < data.byteSize(); ) {
      done += file.write(rest(data, done), position + done);
    }
  }

  public static int crc32c(MemorySegment data) {
    var crc = new CRC32C();
    crc.update(data.asByteBuffer());
    return (int) crc.getValue();
  }

  private static ByteBuffer rest(MemorySegment segment, long from) {
    long left = segment.byteSize() - from;
    return segment
        .asSlice(from, segment.isNative() ? left : Math.min(left, HEAP_STEP_BYTES))
        .asByteBuffer();
  }
}
