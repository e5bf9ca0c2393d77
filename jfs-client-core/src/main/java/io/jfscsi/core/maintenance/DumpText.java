package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.record.FileType;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.HexFormat;

/** How a dump spells byte strings and file types. */
final class DumpText {
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  private DumpText() {}

  static String name(FileType type) {
    return switch (type) {
      case FILE -> "regular";
      case DIRECTORY -> "directory";
      case SYMLINK -> "symlink";
      case FIFO -> "fifo";
      case BLOCK_DEVICE -> "blockdev";
      case CHARACTER_DEVICE -> "chardev";
      case SOCKET -> "socket";
    };
  }

  /**
   * Text that needs no JSON escapes: spaces, controls, quotes and all that is not UTF-8 become %XX.
   */
  static String escape(Bytes bytes) {
    boolean plain = true;
    for (byte b : bytes.array()) {
      plain &= !isSpecial(b);
    }
    if (plain) {
      return new String(bytes.array(), ISO_8859_1);
    }
    var text = new StringBuilder();
    var in = ByteBuffer.wrap(bytes.array());
    var decoded = CharBuffer.allocate(bytes.length());
    var decoder = UTF_8.newDecoder();
    while (in.hasRemaining()) {
      boolean malformed = decoder.reset().decode(in, decoded.clear(), true).isError();
      decoded
          .flip()
          .chars()
          .forEach(c -> {
            if (isSpecial(c)) {
              HEX.toHexDigits(text.append('%'), (byte) c);
            } else {
              text.append((char) c);
            }
          });
      if (malformed) {
        HEX.toHexDigits(text.append('%'), in.get());
      }
    }
    return text.toString();
  }

  private static boolean isSpecial(int c) {
    return c <= ' ' || c == '%' || c == '"' || c == '\\';
  }

  /** A percent sign that two upper-case hex digits do not follow stands for itself. */
  static Bytes unescape(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    if (text.indexOf('%') < 0) {
      return Bytes.wrap(bytes);
    }
    var out = new ByteArrayOutputStream(bytes.length);
    int at = 0;
    while (at < bytes.length) {
      if (bytes[at] == '%'
          && at + 2 < bytes.length
          && isDigit(bytes[at + 1])
          && isDigit(bytes[at + 2])) {
        out.write(
            HexFormat.fromHexDigit(bytes[at + 1]) << 4 | HexFormat.fromHexDigit(bytes[at + 2]));
        at += 3;
      } else {
        out.write(bytes[at++]);
      }
    }
    return Bytes.wrap(out.toByteArray());
  }

  private static boolean isDigit(byte b) {
    return (b >= '0' && b <= '9') || (b >= 'A' && b <= 'F');
  }
}
