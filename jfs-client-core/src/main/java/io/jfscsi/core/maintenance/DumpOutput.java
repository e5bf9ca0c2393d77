package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;

/**
 * JSON text in JuiceFS's layout, which has one line for each record so that a dump can be searched
 * and compared. Strings arrive escaped. A failed write is an {@link UncheckedIOException}.
 */
final class DumpOutput {
  private static final int FLUSH_BYTES = 64 << 10;
  private static final int MAX_DIGITS = 19;

  /** Indentation stops here, or a deep tree's dump would grow with the square of its depth. */
  private static final int MAX_INDENT = 40;

  private final OutputStream out;
  // Not a StringBuilder, whose checks and copies were a quarter of a dump's CPU time.
  private byte[] text = new byte[2 * FLUSH_BYTES];
  private int length;

  DumpOutput(OutputStream out) {
    this.out = out;
  }

  DumpOutput add(String raw) {
    int count = raw.length();
    makeRoom(count);
    byte[] into = text;
    int at = length;
    for (int i = 0; i < count; i++) {
      char next = raw.charAt(i);
      if (next > Byte.MAX_VALUE) {
        return add(raw.getBytes(UTF_8));
      }
      into[at + i] = (byte) next;
    }
    length += count;
    return this;
  }

  private DumpOutput add(byte[] bytes) {
    makeRoom(bytes.length);
    System.arraycopy(bytes, 0, text, length, bytes.length);
    length += bytes.length;
    return this;
  }

  private DumpOutput add(char ascii) {
    makeRoom(1);
    text[length++] = (byte) ascii;
    return this;
  }

  private void makeRoom(int bytes) {
    if (bytes > text.length - length) {
      text = Arrays.copyOf(text, 2 * (length + bytes));
    }
  }

  /** Separates a value from the one before, if there is one. */
  DumpOutput comma() {
    byte last = text[length - 1];
    return last == '{' || last == '[' ? this : add(',');
  }

  DumpOutput line(int depth) {
    if (length > FLUSH_BYTES) {
      flush();
    }
    int spaces = 2 * Math.min(depth, MAX_INDENT);
    add('\n').makeRoom(spaces);
    Arrays.fill(text, length, length + spaces, (byte) ' ');
    length += spaces;
    return this;
  }

  /** Starts a member on a line of its own. */
  DumpOutput member(int depth, String name) {
    return comma().line(depth).add('"').add(name).add("\": ");
  }

  /** Starts a member on this line. */
  DumpOutput field(String name) {
    return comma().add('"').add(name).add('"').add(':');
  }

  DumpOutput number(String name, long value) {
    field(name);
    if (value < 0) {
      return add(Long.toString(value));
    }
    int digits = 1;
    for (long limit = 10; digits < MAX_DIGITS && value >= limit; limit *= 10) {
      digits++;
    }
    makeRoom(digits);
    length += digits;
    long rest = value;
    for (int at = length - 1; at >= length - digits; at--, rest /= 10) {
      text[at] = (byte) ('0' + rest % 10);
    }
    return this;
  }

  DumpOutput unlessZero(String name, long value) {
    return value == 0 ? this : number(name, value);
  }

  DumpOutput quoted(String escaped) {
    return add('"').add(escaped).add('"');
  }

  void flush() {
    try {
      out.write(text, 0, length);
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    length = 0;
  }
}
