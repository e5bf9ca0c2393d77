package io.jfscsi.core.options;

import io.jfscsi.core.FsException;
import io.jfscsi.core.metrics.MetricsOptions;
import picocli.CommandLine.Option;

/** Where metrics are served. */
final class MetricsFlags {
  @Option(
      names = "--metrics",
      paramLabel = "HOST:PORT",
      description =
          "Where to serve Prometheus metrics. Default: " + MetricsOptions.DEFAULT_ADDRESS + ".")
  String address = MetricsOptions.DEFAULT_ADDRESS;

  @Option(
      names = "--custom-labels",
      paramLabel = "K:V;K:V",
      description = "Labels for all metrics.")
  String labels = "";

  MetricsOptions options() throws FsException {
    return MetricsOptions.parse(address, labels);
  }
}
