package io.jfscsi.core.metrics;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.metrics.Metrics.Series;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.prometheus.metrics.model.snapshots.UnknownSnapshot;
import io.prometheus.metrics.model.snapshots.UnknownSnapshot.UnknownDataPointSnapshot;
import java.io.IOException;
import java.net.BindException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Serves {@link Metrics} to Prometheus. Starting it loads many classes: do so after mounting. */
public final class MetricsServer implements AutoCloseable {
  private final HTTPServer server;

  private MetricsServer(HTTPServer server) {
    this.server = server;
  }

  /** Listens as the options say, and puts their labels on every series. */
  public static MetricsServer start(MetricsOptions options) throws FsException {
    var labels =
        Labels.of(List.copyOf(options.labels().keySet()), List.copyOf(options.labels().values()));
    var registry = new PrometheusRegistry();
    registry.register((MultiCollector) () -> collect(labels));
    try {
      try {
        return listen(registry, options.host(), options.port());
      } catch (BindException e) {
        if (options.port() != MetricsOptions.DEFAULT_PORT) {
          throw e;
        }
        return listen(registry, options.host(), 0);
      }
    } catch (IOException e) {
      throw new FsException(
          Errno.EINVAL,
          "cannot serve metrics on "
              + options.host()
              + ":"
              + options.port()
              + ": "
              + e.getMessage(),
          e);
    }
  }

  private static MetricsServer listen(PrometheusRegistry registry, String host, int port)
      throws IOException {
    return new MetricsServer(
        HTTPServer.builder().hostname(host).port(port).registry(registry).buildAndStart());
  }

  private static MetricSnapshots collect(Labels labels) {
    Map<String, List<Series>> families =
        Metrics.all().stream().collect(Collectors.groupingBy(Series::name));
    return new MetricSnapshots(
        families.values().stream().map(family -> snapshot(family, labels)).toList());
  }

  private static MetricSnapshot snapshot(List<Series> family, Labels common) {
    // Counters are served untyped, or the library would add a "_total" that dashboards do not read.
    var counters = UnknownSnapshot.builder();
    var gauges = GaugeSnapshot.builder();
    var histograms = HistogramSnapshot.builder();
    for (Series series : family) {
      Labels labels = series.method().isEmpty() ? common : common.add("method", series.method());
      switch (series.metric()) {
        case Metric.Counter counter ->
            counters.dataPoint(new UnknownDataPointSnapshot(counter.value(), labels, null));
        case Metric.Gauge gauge ->
            gauges.dataPoint(new GaugeDataPointSnapshot(gauge.value().getAsDouble(), labels, null));
        case Metric.Histogram histogram ->
            histograms.dataPoint(
                HistogramDataPointSnapshot.builder()
                    .classicHistogramBuckets(
                        ClassicHistogramBuckets.of(histogram.upperBounds(), histogram.counts()))
                    .sum(histogram.sum())
                    .labels(labels)
                    .build());
      }
    }
    Series first = family.getFirst();
    MetricSnapshot.Builder<?> builder =
        switch (first.metric()) {
          case Metric.Counter _ -> counters;
          case Metric.Gauge _ -> gauges;
          case Metric.Histogram _ -> histograms;
        };
    return builder.name(Metrics.PREFIX + first.name()).help(first.help()).build();
  }

  public int port() {
    return server.getPort();
  }

  @Override
  public void close() {
    server.close();
  }
}
