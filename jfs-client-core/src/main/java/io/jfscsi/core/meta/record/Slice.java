package io.jfscsi.core.meta.record;

/**
 * One record of a chunk's list: chunk bytes from {@code position} are the stored slice's bytes from
 * {@code offset}. Later records cover earlier ones. Id 0 is a hole.
 *
 * @param sizeBytes the size of the whole stored slice, which fixes the names of its blocks
 */
public record Slice(int position, long id, int sizeBytes, int offset, int length) {
  public static final int CHUNK_BYTES = 64 << 20;

  /** Files are shorter than this. */
  public static final long FILE_LIMIT_BYTES = 1L << 57;

  public Slice {
    if ((position | sizeBytes | offset | length) < 0 || length > CHUNK_BYTES - position) {
      throw new IllegalArgumentException(
          "slice " + id + " lies outside its chunk: " + position + "+" + length);
    }
  }

  public static Slice hole(int position, int length) {
    return new Slice(position, 0, 0, 0, length);
  }

  public boolean isHole() {
    return id == 0;
  }

  public int end() {
    return position + length;
  }

  public StoredSlice stored() {
    return new StoredSlice(id, sizeBytes);
  }

  /** The part that lies between two positions of the chunk, both within this record. */
  public Slice between(int from, int to) {
    return new Slice(from, id, sizeBytes, isHole() ? 0 : offset + from - position, to - from);
  }

  public Slice movedTo(int newPosition) {
    return new Slice(newPosition, id, sizeBytes, offset, length);
  }
}
