package io.jfscsi.core.cache;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jfscsi.core.cache.CacheOptions.Verification;
import io.jfscsi.core.store.Segments;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/**
 * An open block file in JuiceFS's format: the bytes, then maybe a CRC-32C for each 32 KiB, then
 * maybe a {@link TierFooter}.
 */
final class CacheFile implements AutoCloseable {
  static final String TEMPORARY = ".tmp";
  private static final int PIECE = 32 << 10;
  private static final ThreadLocal<MemorySegment> EDGE =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(PIECE));

  private final FileChannel channel;
  private final int size;
  private final ByteBuffer sums;
  private final ByteBuffer footer;

  private CacheFile(FileChannel channel, int size) throws IOException {
    this.channel = channel;
    this.size = size;
    long extra = channel.size() - size;
    int sumBytes = extra % 4 == 0 && extra > 0 ? sumBytes(size) : 0;
    if (extra < sumBytes || extra > sumBytes + TierFooter.MAX_BYTES) {
      throw new IOException("the file's length does not fit its name");
    }
    byte[] tail = new byte[(int) extra];
    Segments.read(channel, size, MemorySegment.ofArray(tail));
    sums = ByteBuffer.wrap(tail, 0, sumBytes);
    footer = ByteBuffer.wrap(tail, sumBytes, tail.length - sumBytes).slice();
  }

  static CacheFile open(Path path, Block block) throws IOException {
    FileChannel channel = FileChannel.open(path);
    try {
      return new CacheFile(channel, block.sizeBytes());
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  /** What a block's file takes of the cache's size. */
  static long diskBytes(Block block) {
    return Math.ceilDiv(block.sizeBytes() + sumBytes(block.sizeBytes()), 4096) * 4096L;
  }

  private static int sumBytes(int size) {
    return Math.ceilDiv(size, PIECE) * 4;
  }

  /** The file appears whole or not at all. A durable one also outlasts a power cut. */
  static void write(Path path, MemorySegment data, int tier, boolean durable, CacheOptions options)
      throws IOException {
    // Processes may share a directory, so each has a temporary name of its own.
    Path temporary =
        path.resolveSibling(
            path.getFileName()
                + "."
                + Integer.toHexString(ThreadLocalRandom.current().nextInt())
                + TEMPORARY);
    try (FileChannel file = create(temporary, options.fileMode())) {
      Segments.write(file, 0, data);
      Segments.write(
          file,
          data.byteSize(),
          MemorySegment.ofArray(tail(data, tier, options.verification() != Verification.NONE)));
      Files.move(temporary, path, StandardCopyOption.ATOMIC_MOVE);
      if (durable) {
        file.force(true);
      }
    } catch (IOException e) {
      delete(temporary);
      throw e;
    }
  }

  private static byte[] tail(MemorySegment data, int tier, boolean checksums) {
    int size = (int) data.byteSize();
    byte[] footer = TierFooter.encode(tier, checksums);
    ByteBuffer tail = ByteBuffer.allocate((checksums ? sumBytes(size) : 0) + footer.length);
    for (int at = 0; checksums && at < size; at += PIECE) {
      tail.putInt(Segments.crc32c(data.asSlice(at, Math.min(PIECE, size - at))));
    }
    return tail.put(footer).array();
  }

  private static FileChannel create(Path path, int mode) throws IOException {
    try {
      return FileChannel.open(path, Set.of(CREATE_NEW, WRITE), permissions(mode));
    } catch (NoSuchFileException e) {
      createFolderOf(path, mode);
      return FileChannel.open(path, Set.of(CREATE_NEW, WRITE), permissions(mode));
    }
  }

  /** Whoever may read the files may enter the folders. */
  static void createFolderOf(Path file, int fileMode) throws IOException {
    Files.createDirectories(
        file.resolveSibling(""), permissions(fileMode | (fileMode & 0444) >> 2 | 0700));
  }

  private static FileAttribute<Set<PosixFilePermission>> permissions(int mode) {
    Set<PosixFilePermission> granted = EnumSet.noneOf(PosixFilePermission.class);
    int bit = 0400;
    for (PosixFilePermission permission : PosixFilePermission.values()) {
      if ((mode & bit) != 0) {
        granted.add(permission);
      }
      bit >>= 1;
    }
    return PosixFilePermissions.asFileAttribute(granted);
  }

  static void delete(Path path) {
    try {
      Files.deleteIfExists(path);
    } catch (IOException e) {
      // The next scan finds the file again.
    }
  }

  int tier() throws IOException {
    return TierFooter.decode(footer.duplicate());
  }

  void read(int offset, MemorySegment into, Verification level) throws IOException {
    int end = offset + (int) into.byteSize();
    if (!sums.hasRemaining()
        || level == Verification.NONE
        || (level == Verification.FULL && into.byteSize() < size)) {
      Segments.read(channel, offset, into);
      return;
    }
    for (int at = offset; at < end; ) {
      int start = at - at % PIECE;
      int wholeEnd = end == size ? end : end - end % PIECE;
      int next;
      if (at == start && wholeEnd > at) {
        next = wholeEnd;
        readChecked(at, into.asSlice(at - offset, next - at));
      } else {
        next = Math.min(end, start + PIECE);
        readEdge(start, at, into.asSlice(at - offset, next - at), level);
      }
      at = next;
    }
  }

  /** Reads a part of the piece that begins at {@code start}. */
  private void readEdge(int start, int at, MemorySegment into, Verification level)
      throws IOException {
    if (level == Verification.EXTEND) {
      MemorySegment piece = EDGE.get().asSlice(0, Math.min(PIECE, size - start));
      readChecked(start, piece);
      MemorySegment.copy(piece, at - start, into, 0, into.byteSize());
    } else {
      Segments.read(channel, at, into);
    }
  }

  private void readChecked(int start, MemorySegment into) throws IOException {
    Segments.read(channel, start, into);
    for (int at = 0; at < into.byteSize(); at += PIECE) {
      if (Segments.crc32c(into.asSlice(at, Math.min(PIECE, into.byteSize() - at)))
          != sums.getInt((start + at) / PIECE * 4)) {
        throw new IOException("the file does not match its checksum");
      }
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      // Nothing was written through it.
    }
  }
}
