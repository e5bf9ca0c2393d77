package io.jfscsi.core.store;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Reads objects whose size the caller does not know. */
final class ObjectStreams {
  private static final int PIECE_BYTES = 4 << 20;

  private ObjectStreams() {}

  static byte[] readAll(ObjectStore store, String key) throws FsException {
    long size = sizeOf(store, key);
    if (size > Integer.MAX_VALUE - 8) {
      throw new FsException(Errno.EFBIG, "object " + key + " is too large to hold in memory");
    }
    byte[] bytes = new byte[(int) size];
    int length = store.get(key, MemorySegment.ofArray(bytes), arrived -> {});
    return length == size ? bytes : Arrays.copyOf(bytes, length);
  }

  static InputStream open(ObjectStore store, String key) throws FsException {
    long size = sizeOf(store, key);
    return new InputStream() {
      private final ByteBuffer piece =
          ByteBuffer.allocate((int) Math.min(size, PIECE_BYTES)).flip();
      private long fetched;

      @Override
      public int read() throws IOException {
        return fill() ? Byte.toUnsignedInt(piece.get()) : -1;
      }

      @Override
      public int read(byte[] into, int offset, int length) throws IOException {
        if (!fill()) {
          return length == 0 ? 0 : -1;
        }
        int count = Math.min(length, piece.remaining());
        piece.get(into, offset, count);
        return count;
      }

      private boolean fill() throws IOException {
        if (!piece.hasRemaining() && fetched < size) {
          int length = (int) Math.min(size - fetched, PIECE_BYTES);
          try {
            store.getRange(key, fetched, MemorySegment.ofArray(piece.array()).asSlice(0, length));
          } catch (FsException e) {
            throw new IOException(e.getMessage(), e);
          }
          piece.clear().limit(length);
          fetched += length;
        }
        return piece.hasRemaining();
      }
    };
  }

  private static long sizeOf(ObjectStore store, String key) throws FsException {
    ObjectInfo info = store.head(key);
    if (info == null) {
      throw new FsException(Errno.ENOENT, "no object " + key + " in " + store.address());
    }
    return info.sizeBytes();
  }
}
