package io.jfscsi.core.metrics;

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
public record MountStats(Map<String, Double> values, long nanos) {
  public static MountStats read(Path file) throws IOException {
    return parse(text(file));
  }

  public static String text(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  public static MountStats parse(String text) {
    Map<String, Double> values = new HashMap<>();
    Matcher line = Pattern.compile("(?m)^juicefs_(\\S+) (-?\\d+(?:\\.\\d+)?)$").matcher(text);
    while (line.find()) {
      // JuiceFS counts restarts for each kind of transaction.
      values.merge(
          line.group(1).replaceFirst("^(transaction_restart)_.*", "$1"),
          Double.parseDouble(line.group(2)),
          Double::sum);
    }
    return new MountStats(values, System.nanoTime());
  }

  public double get(String name) {
    return values.getOrDefault(name, 0.0);
  }

  /** A successor counts from zero again. */
  public double since(MountStats before, String name) {
    return Math.max(0, get(name) - before.get(name));
  }
}
