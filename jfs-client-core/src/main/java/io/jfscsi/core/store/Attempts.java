package io.jfscsi.core.store;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.threads.Workers;
import java.io.IOException;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs requests within their limits of concurrency, and again after a failure that may pass. */
final class Attempts {
  private static final Logger LOG = LoggerFactory.getLogger(Attempts.class);
  private static final int DAMAGED_TRIES = 3;
  private static final Metric.Counter ERRORS =
      Metrics.counter("object_request_errors", "Failed requests to the object store");
  private static final Map<Method, Metric.Histogram> DURATIONS =
      Arrays.stream(Method.values())
          .collect(
              Collectors.toMap(
                  method -> method,
                  method ->
                      Metrics.seconds(
                          "object_request_durations_histogram_seconds",
                          method.name(),
                          "Duration of requests to the object store")));

  /** A request's kind, with the first and the longest pause between its attempts. */
  enum Method {
    GET(40, 2000),
    PUT(40, 2000),
    // Nobody waits for a deletion, so a throttling store hears from these last.
    DELETE(400, 10_000);

    private final long firstPauseMillis;
    private final long longestPauseMillis;

    Method(long firstPauseMillis, long longestPauseMillis) {
      this.firstPauseMillis = firstPauseMillis;
      this.longestPauseMillis = longestPauseMillis;
    }

    /** Doubles with each failure; half of it is random, so that clients do not return in step. */
    long pauseMillis(int failures) {
      long ceiling = Math.min(longestPauseMillis, firstPauseMillis << Math.min(failures - 1, 16));
      return ceiling / 2 + ThreadLocalRandom.current().nextLong(ceiling / 2 + 1);
    }
  }

  interface Attempt<T extends @Nullable Object> {
    T run() throws IOException, FsException;
  }

  interface Action {
    void run() throws IOException, FsException;
  }

  private final Semaphore downloads;
  private final Semaphore uploads;
  private final Semaphore deletions;
  private final long budgetNanos;
  private int struggling;
  private volatile boolean closed;

  Attempts(StoreOptions options) {
    downloads = new Semaphore(Math.max(1, options.maxDownloads()), true);
    uploads = new Semaphore(Math.max(1, options.maxUploads()), true);
    deletions = new Semaphore(Math.max(1, options.maxDeletes()), true);
    budgetNanos = options.retryBudget().toNanos();
  }

  void run(Method method, Bucket bucket, String key, Action action) throws FsException {
    call(
        method,
        bucket,
        key,
        () -> {
          action.run();
          return true;
        });
  }

  <T extends @Nullable Object> T call(Method method, Bucket bucket, String key, Attempt<T> attempt)
      throws FsException {
    long deadline = System.nanoTime() + budgetNanos;
    int failures = 0;
    int damaged = 0;
    try {
      while (true) {
        if (method == Method.DELETE) {
          giveWay(deadline);
        }
        try {
          return once(method, attempt);
        } catch (IOException e) {
          if (Thread.currentThread().isInterrupted()) {
            throw Workers.interrupted();
          }
          String problem = method + " " + key + " at " + bucket.address() + ": " + describe(e);
          if (++failures == 1) {
            noteStruggle(method, 1, problem);
          }
          damaged += e instanceof Bucket.DamagedException ? 1 : 0;
          long leftMillis = TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime());
          if (leftMillis <= 0 || closed || damaged == DAMAGED_TRIES) {
            throw new FsException(Errno.EIO, problem, e);
          }
          Thread.sleep(Math.min(leftMillis, method.pauseMillis(failures)));
        }
      }
    } catch (InterruptedException e) {
      throw Workers.interrupted();
    } finally {
      if (failures > 0) {
        noteStruggle(method, -1, "");
      }
    }
  }

  private <T extends @Nullable Object> T once(Method method, Attempt<T> attempt)
      throws IOException, FsException, InterruptedException {
    Semaphore slots =
        switch (method) {
          case GET -> downloads;
          case PUT -> uploads;
          case DELETE -> deletions;
        };
    slots.acquire();
    long start = System.nanoTime();
    try {
      if (closed) {
        throw new FsException(Errno.EIO, "the object store was closed");
      }
      return attempt.run();
    } catch (IOException | FsException e) {
      ERRORS.increment();
      throw e;
    } finally {
      slots.release();
      Objects.requireNonNull(DURATIONS.get(method)).observeSince(start);
    }
  }

  /** Holds a deletion back while a read or write is being retried. */
  private synchronized void giveWay(long deadline) throws InterruptedException {
    while (struggling > 0 && !closed && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }

  /** An outage is logged by the first request that meets it, not by each. */
  private synchronized void noteStruggle(Method method, int change, String problem) {
    if (method != Method.DELETE) {
      if (struggling == 0 && budgetNanos > TimeUnit.SECONDS.toNanos(10)) {
        LOG.warn("Retrying {}", problem);
      }
      struggling += change;
      notifyAll();
    }
  }

  private static String describe(IOException e) {
    if (e instanceof UnknownHostException) {
      return "the host name is unknown";
    }
    return e.getMessage() == null ? e.getClass().getSimpleName() : e.getMessage();
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }
}
