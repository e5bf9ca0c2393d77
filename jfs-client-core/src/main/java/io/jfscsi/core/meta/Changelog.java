package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.record.Time;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.stream.Collectors;

/** The lines of the changelog, in JuiceFS's spelling. */
final class Changelog {
  private Changelog() {}

  /** {@code NAME(a,b)}. Byte strings are escaped. */
  static String call(String name, Object... arguments) {
    return Arrays.stream(arguments)
        .map(argument -> argument instanceof Bytes bytes ? escape(bytes) : argument.toString())
        .collect(Collectors.joining(",", name + "(", ")"));
  }

  static long unsigned(int id) {
    return Integer.toUnsignedLong(id);
  }

  static String line(Time time, String operation, long session, long sequence) {
    return String.format(
        Locale.ROOT,
        "%d.%09d|%s|(%d,%d)",
        time.seconds(),
        time.nanos(),
        operation,
        session,
        sequence);
  }

  /** The second at which a line was written; 0 if it does not say. */
  static long secondOf(String line) {
    try {
      return Long.parseLong(line, 0, Math.max(0, line.indexOf('.')), 10);
    } catch (NumberFormatException e) {
      return 0;
    }
  }

  private static String escape(Bytes bytes) {
    var text = new StringBuilder();
    for (byte b : bytes.array()) {
      if (b < 0x20 || b == 0x7F || ",%()\"\\".indexOf(b) >= 0) {
        text.append('%').append(HexFormat.of().withUpperCase().toHexDigits(b));
      } else {
        text.append((char) b);
      }
    }
    return text.toString();
  }
}
