package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.options.OptionValues;
import io.jfscsi.core.threads.Workers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** Times phases of parallel work, and keeps their figures. */
final class Benchmark {
  /** {@code mibPerSecond} is 0 for a phase that moves no data. */
  record Figure(String phase, double mibPerSecond, double perSecond, double millisEach) {}

  interface Step {
    void run(int index) throws FsException, IOException;
  }

  private final Subcommand command;
  private final int threads;
  private final List<Figure> figures = new ArrayList<>();

  Benchmark(Subcommand command, int threads) {
    this.command = command;
    this.threads = threads;
  }

  /** Runs the step once for each index below {@code count}. */
  void time(String phase, int count, long bytesEach, Step step) throws FsException {
    var next = new AtomicInteger();
    var busyNanos = new LongAdder();
    long start = System.nanoTime();
    try (Progress progress = command.progress(phase, "done");
        var workers = new Workers(threads)) {
      progress.total(count);
      for (int thread = 0; thread < threads; thread++) {
        workers.submit(() -> {
          for (int index; (index = next.getAndIncrement()) < count; progress.accept(1)) {
            long began = System.nanoTime();
            step.run(index);
            busyNanos.add(System.nanoTime() - began);
          }
        });
      }
      workers.await();
      double perSecond = count / ((System.nanoTime() - start) / 1e9);
      if (count > 0) {
        figures.add(
            new Figure(
                phase,
                perSecond * bytesEach / OptionValues.MIB,
                perSecond,
                busyNanos.sum() / 1e6 / count));
      }
    }
  }

  List<Figure> figures() {
    return figures;
  }

  Table table() {
    var table = new Table("PHASE", "MiB/s", "PER SECOND", "ms EACH");
    figures.forEach(figure ->
        table.row(
            figure.phase,
            figure.mibPerSecond > 0 ? decimal(figure.mibPerSecond) : "-",
            decimal(figure.perSecond),
            decimal(figure.millisEach)));
    return table;
  }

  private static String decimal(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }

  /** Off-heap bytes that do not compress. */
  static ByteBuffer noise(int size) {
    byte[] bytes = new byte[size];
    ThreadLocalRandom.current().nextBytes(bytes);
    return ByteBuffer.allocateDirect(size).put(bytes).flip();
  }
}
