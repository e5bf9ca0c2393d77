package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;

/**
 * JSON text in JuiceFS's layout, which has one line for each record so that a dump can be searched
 * and compared. Strings arrive escaped. A failed write is an {@link UncheckedIOException}.
 */
final class DumpOutput {
  private static final int FLUSH_CHARS = 32 << 10;

  /** Indentation stops here, or a deep tree's dump would grow with the square of its depth. */
  private static final int MAX_INDENT = 40;

  private final OutputStream out;
  private final StringBuilder text = new StringBuilder(2 * FLUSH_CHARS);

  DumpOutput(OutputStream out) {
    this.out = out;
  }

  DumpOutput add(String raw) {
    text.append(raw);
    return this;
  }

  /** Separates a value from the one before, if there is one. */
  DumpOutput comma() {
    char last = text.charAt(text.length() - 1);
    if (last != '{' && last != '[') {
      text.append(',');
    }
    return this;
  }

  DumpOutput line(int depth) {
    if (text.length() > FLUSH_CHARS) {
      flush();
    }
    text.append('\n').repeat(' ', 2 * Math.min(depth, MAX_INDENT));
    return this;
  }

  /** Starts a member on a line of its own. */
  DumpOutput member(int depth, String name) {
    return comma().line(depth).add("\"").add(name).add("\": ");
  }

  /** Starts a member on this line. */
  DumpOutput field(String name) {
    return comma().add("\"").add(name).add("\":");
  }

  DumpOutput number(String name, long value) {
    field(name).text.append(value);
    return this;
  }

  DumpOutput unlessZero(String name, long value) {
    return value == 0 ? this : number(name, value);
  }

  DumpOutput quoted(String escaped) {
    return add("\"").add(escaped).add("\"");
  }

  void flush() {
    try {
      out.write(text.toString().getBytes(UTF_8));
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    text.setLength(0);
  }
}
