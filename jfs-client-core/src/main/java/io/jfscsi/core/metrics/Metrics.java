package io.jfscsi.core.metrics;

import io.jfscsi.core.metrics.Metric.Counter;
import io.jfscsi.core.metrics.Metric.Gauge;
import io.jfscsi.core.metrics.Metric.Histogram;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.DoubleSupplier;

/**
 * The series of this process. Names lack the {@code juicefs_} prefix. Asking twice for one name and
 * method gives the same series; a hot path keeps it in a field.
 */
public final class Metrics {
  static final String PREFIX = "juicefs_";

  private static final Map<Id, Series> ALL = new ConcurrentHashMap<>();

  private record Id(String name, String method) {}

  /** {@code method} is the value of the label of that name, or empty for no label. */
  record Series(String name, String method, String help, Metric metric) {}

  private Metrics() {}

  public static Counter counter(String name, String help) {
    return counter(name, "", help);
  }

  public static Counter counter(String name, String method, String help) {
    return (Counter) register(name, method, help, new Counter());
  }

  /** A histogram from 10 microseconds to 80 seconds. */
  public static Histogram seconds(String name, String help) {
    return seconds(name, "", help);
  }

  public static Histogram seconds(String name, String method, String help) {
    return (Histogram) register(name, method, help, new Histogram(1e-5, 24));
  }

  /** A histogram from 1 KiB to 64 MiB. */
  public static Histogram bytes(String name, String help) {
    return (Histogram) register(name, "", help, new Histogram(1024, 17));
  }

  /** Replaces any earlier gauge of this name. */
  public static void gauge(String name, String help, DoubleSupplier value) {
    ALL.put(new Id(name, ""), new Series(name, "", help, new Gauge(value)));
  }

  private static Metric register(String name, String method, String help, Metric fresh) {
    return ALL.computeIfAbsent(new Id(name, method), _ -> new Series(name, method, help, fresh))
        .metric();
  }

  static List<Series> all() {
    return ALL.values().stream()
        .sorted(Comparator.comparing(Series::name).thenComparing(Series::method))
        .toList();
  }

  /** Every series as a line of name and value: the content of a mount's {@code .stats}. */
  public static String asText() {
    var text = new StringBuilder();
    for (Series series : all()) {
      String name =
          PREFIX + series.name() + (series.method().isEmpty() ? "" : "_" + series.method());
      text.append(
          switch (series.metric()) {
            case Counter counter -> line(name, counter.value());
            case Gauge gauge -> line(name, gauge.value().getAsDouble());
            case Histogram histogram ->
                line(name + "_total", (double) histogram.count())
                    + line(name + "_sum", histogram.sum());
          });
    }
    return text.toString();
  }

  private static String line(String name, double value) {
    BigDecimal number = Double.isFinite(value) ? BigDecimal.valueOf(value) : BigDecimal.ZERO;
    return name + " " + number.stripTrailingZeros().toPlainString() + "\n";
  }
}
