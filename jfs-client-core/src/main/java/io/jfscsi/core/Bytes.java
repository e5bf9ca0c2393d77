package io.jfscsi.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An immutable byte string: a name, a symlink target or an xattr. None need be valid text. */
public final class Bytes implements Comparable<Bytes> {
  public static final Bytes EMPTY = new Bytes(new byte[0]);

  private final byte[] array;

  private Bytes(byte[] array) {
    this.array = array;
  }

  /** Takes the array over; the caller must not change it afterwards. */
  public static Bytes wrap(byte[] array) {
    return new Bytes(array);
  }

  public static Bytes of(String text) {
    return new Bytes(text.getBytes(UTF_8));
  }

  /** The bytes themselves, not a copy. */
  public byte[] array() {
    return array;
  }

  public int length() {
    return array.length;
  }

  public boolean startsWith(Bytes prefix) {
    int count = prefix.length();
    return count <= array.length && Arrays.equals(array, 0, count, prefix.array, 0, count);
  }

  @Override
  public int compareTo(Bytes other) {
    return Arrays.compareUnsigned(array, other.array);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bytes bytes && Arrays.equals(array, bytes.array);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(array);
  }

  /** The bytes as UTF-8. Lossy where they are not text. */
  @Override
  public String toString() {
    return new String(array, UTF_8);
  }
}
