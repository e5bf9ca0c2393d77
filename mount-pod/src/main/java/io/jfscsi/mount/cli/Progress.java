package io.jfscsi.mount.cli;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/**
 * A count of work done: a bar on a terminal, a line every ten seconds elsewhere. Short work shows
 * nothing. Safe for many threads.
 */
final class Progress implements LongConsumer, AutoCloseable {
  private static final int BAR_WIDTH = 24;
  private final PrintWriter err;
  private final boolean terminal;
  private final String label;
  private final String unit;
  private final long started = System.nanoTime();
  private final AtomicLong done = new AtomicLong();
  private final Thread painter;
  private volatile long total;
  private boolean painted;
  private boolean closed;

  Progress(PrintWriter err, boolean terminal, String label, String unit) {
    this.err = err;
    this.terminal = terminal;
    this.label = label;
    this.unit = unit;
    painter = Thread.ofPlatform().daemon().name("progress").start(this::keepPainting);
  }

  /** Counts so many more as done. */
  @Override
  public void accept(long more) {
    done.addAndGet(more);
  }

  void set(long count) {
    done.set(count);
  }

  long count() {
    return done.get();
  }

  /** Without a total there is a count but no bar. */
  void total(long expected) {
    total = expected;
  }

  private void keepPainting() {
    try {
      do {
        Thread.sleep(terminal ? 200 : 10_000);
      } while (paint());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized boolean paint() {
    if (closed) {
      return false;
    }
    painted = true;
    err.print(terminal ? "\r" + line() + "\033[K" : line() + "\n");
    err.flush();
    return true;
  }

  String line() {
    long count = done.get();
    long expected = total;
    double seconds = (System.nanoTime() - started) / 1e9;
    String figures = String.format(Locale.ROOT, "%,d %s, %,.0f/s", count, unit, count / seconds);
    if (expected <= 0) {
      return label + ": " + figures;
    }
    double share = Math.clamp((double) count / expected, 0, 1);
    int filled = (int) (share * BAR_WIDTH);
    String bar = terminal ? "[" + "=".repeat(filled) + " ".repeat(BAR_WIDTH - filled) + "] " : "";
    return label + ": " + bar + (int) (share * 100) + "%, " + figures;
  }

  @Override
  public synchronized void close() {
    if (painted && paint() && terminal) {
      err.println();
    }
    closed = true;
    painter.interrupt();
  }
}
