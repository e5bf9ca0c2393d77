package io.jfscsi.core.cache;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One block of a slice. Its bytes never change.
 *
 * @param sizeBytes before compression and encryption
 */
public record Block(long sliceId, int index, int sizeBytes) {
  public static final int MAX_BYTES = 16 << 20;

  public Block {
    if (sliceId <= 0 || index < 0 || sizeBytes <= 0 || sizeBytes > MAX_BYTES) {
      throw new IllegalArgumentException(
          "no such block: " + sliceId + "_" + index + "_" + sizeBytes);
    }
  }

  // A record's own equals and hashCode are slow until fully compiled, and each read needs them.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Block block
        && sliceId == block.sliceId
        && index == block.index
        && sizeBytes == block.sizeBytes;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(sliceId) * 0x9E37_79B9 + index;
  }

  /** The block that holds a slice's byte at an offset. */
  public static Block at(long sliceId, int sliceBytes, int offset, int blockBytes) {
    int index = offset / blockBytes;
    return new Block(sliceId, index, Math.min(blockBytes, sliceBytes - index * blockBytes));
  }

  public static List<Block> ofSlice(long sliceId, int sliceBytes, int blockBytes) {
    List<Block> blocks = new ArrayList<>();
    for (int offset = 0; offset < sliceBytes; offset += blockBytes) {
      blocks.add(at(sliceId, sliceBytes, offset, blockBytes));
    }
    return blocks;
  }

  /** The block that a key or a file's path names, or null if it names none. */
  public static @Nullable Block parse(String key) {
    int start = key.lastIndexOf('/') + 1;
    int first = key.indexOf('_', start);
    int second = key.indexOf('_', first + 1);
    long sliceId = number(key, start, first, 18);
    long index = number(key, first + 1, second, 9);
    long size = number(key, second + 1, key.length(), 9);
    boolean possible = sliceId > 0 && index >= 0 && size > 0 && size <= MAX_BYTES;
    return possible ? new Block(sliceId, (int) index, (int) size) : null;
  }

  /** The number that a range of digits spells, or -1. */
  private static long number(String text, int from, int to, int mostDigits) {
    long value = to > from && to - from <= mostDigits ? 0 : -1;
    for (int at = from; value >= 0 && at < to; at++) {
      int digit = text.charAt(at) - '0';
      value = digit >= 0 && digit <= 9 ? 10 * value + digit : -1;
    }
    return value;
  }

  /** The key of the block's object, which is also its path in a cache. */
  public String key(boolean hashPrefix) {
    String folder =
        hashPrefix
            ? HexFormat.of().withUpperCase().toHexDigits((byte) sliceId) + "/" + sliceId / 1_000_000
            : sliceId / 1_000_000 + "/" + sliceId / 1000;
    return "chunks/" + folder + "/" + this;
  }

  @Override
  public String toString() {
    return sliceId + "_" + index + "_" + sizeBytes;
  }
}
