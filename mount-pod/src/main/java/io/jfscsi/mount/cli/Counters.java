package io.jfscsi.mount.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One reading of a mount's {@code .stats}. Names lack the "juicefs_" prefix. */
record Counters(Map<String, Double> values, long nanos) {
  static Counters read(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return parse(new String(in.readAllBytes(), UTF_8));
    }
  }

  static Counters parse(String text) {
    Map<String, Double> values = new HashMap<>();
    Matcher line = Pattern.compile("(?m)^juicefs_(\\S+) (-?\\d+(?:\\.\\d+)?)$").matcher(text);
    while (line.find()) {
      // JuiceFS counts restarts for each kind of transaction.
      values.merge(
          line.group(1).replaceFirst("^(transaction_restart)_.*", "$1"),
          Double.parseDouble(line.group(2)),
          Double::sum);
    }
    return new Counters(values, System.nanoTime());
  }

  double get(String name) {
    return values.getOrDefault(name, 0.0);
  }

  /** A successor counts from zero again. */
  double since(Counters before, String name) {
    return Math.max(0, get(name) - before.get(name));
  }
}
