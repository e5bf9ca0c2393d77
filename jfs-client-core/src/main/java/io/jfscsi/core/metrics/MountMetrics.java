package io.jfscsi.core.metrics;

/** The series that a mount's transport and file layer record. */
public final class MountMetrics {
  public static final Metric.Histogram OPERATIONS =
      Metrics.seconds("fuse_ops_durations_histogram_seconds", "Time to answer a FUSE request");
  public static final Metric.Histogram READS =
      Metrics.bytes("fuse_read_size_bytes", "Sizes of reads");
  public static final Metric.Histogram WRITES =
      Metrics.bytes("fuse_written_size_bytes", "Sizes of writes");

  public static final Metric.Counter TAKE_OVERS =
      Metrics.counter("takeovers", "Live mounts that this process took over");

  private MountMetrics() {}
}
