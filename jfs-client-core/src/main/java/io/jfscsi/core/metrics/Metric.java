package io.jfscsi.core.metrics;

import java.util.Arrays;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;

/** One series. Recording takes no lock, allocates nothing and loads no exporter. */
public sealed interface Metric {
  /** A sum that only grows. */
  final class Counter implements Metric {
    private final DoubleAdder sum = new DoubleAdder();

    public void increment() {
      sum.add(1);
    }

    public void add(double amount) {
      sum.add(amount);
    }

    public double value() {
      return sum.sum();
    }
  }

  /** A figure that is read when somebody asks. The supplier must not block. */
  record Gauge(DoubleSupplier value) implements Metric {}

  /** Counts values in buckets, each twice as wide as the one before. */
  final class Histogram implements Metric {
    private final double least;
    private final LongAdder[] buckets;
    private final DoubleAdder sum = new DoubleAdder();

    Histogram(double least, int bounds) {
      this.least = least;
      buckets = new LongAdder[bounds + 1];
      Arrays.setAll(buckets, _ -> new LongAdder());
    }

    public void observe(double value) {
      int bucket = value <= least ? 0 : Math.getExponent(Math.nextDown(value / least)) + 1;
      buckets[Math.min(bucket, buckets.length - 1)].increment();
      sum.add(value);
    }

    /** Observes the seconds since a reading of {@link System#nanoTime}. */
    public void observeSince(long startNanos) {
      observe((System.nanoTime() - startNanos) / 1e9);
    }

    public double sum() {
      return sum.sum();
    }

    public long count() {
      return Arrays.stream(counts()).sum();
    }

    long[] counts() {
      return Arrays.stream(buckets).mapToLong(LongAdder::sum).toArray();
    }

    double[] upperBounds() {
      double[] bounds = new double[buckets.length];
      Arrays.setAll(bounds, bucket -> Math.scalb(least, bucket));
      bounds[bounds.length - 1] = Double.POSITIVE_INFINITY;
      return bounds;
    }
  }
}
