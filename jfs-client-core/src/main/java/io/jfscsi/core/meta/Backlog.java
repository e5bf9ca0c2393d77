package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Work that can wait and that can be dropped, done in batches on a thread that exists only while
 * there is some.
 */
final class Backlog<T> {
  private static final Logger LOG = LoggerFactory.getLogger(Backlog.class);
  private static final Duration LINGER = Duration.ofSeconds(5);

  interface Worker<T> {
    void work(List<T> batch) throws FsException;
  }

  private final String purpose;
  private final int capacity;
  private final int batchSize;
  private final Worker<T> worker;
  private final Set<T> queue = new LinkedHashSet<>();
  private boolean running;
  private boolean busy;
  private boolean closed;

  Backlog(String purpose, int capacity, int batchSize, Worker<T> worker) {
    this.purpose = purpose;
    this.capacity = capacity;
    this.batchSize = batchSize;
    this.worker = worker;
  }

  /** Queues the item, unless it is queued already or the queue is full. */
  synchronized void offer(T item) {
    if (closed || queue.size() >= capacity || !queue.add(item)) {
      return;
    }
    if (!running) {
      running = true;
      Thread.ofPlatform().daemon().name(purpose).start(this::run);
    } else if (!busy) {
      notifyAll();
    }
  }

  private void run() {
    for (List<T> batch = take(); !batch.isEmpty(); batch = take()) {
      try {
        worker.work(batch);
      } catch (FsException | RuntimeException e) {
        if (!isClosed()) {
          LOG.warn("could not {}: {}", purpose, e.getMessage());
        }
      }
    }
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  private synchronized List<T> take() {
    busy = false;
    notifyAll();
    waitUntil(() -> !queue.isEmpty(), System.nanoTime() + LINGER.toNanos());
    List<T> batch = queue.stream().limit(batchSize).toList();
    batch.forEach(queue::remove);
    running = !batch.isEmpty();
    busy = running;
    return batch;
  }

  /** Holds a producer back while the queue is more than half full. */
  synchronized void awaitRoom() {
    waitUntil(() -> queue.size() < capacity / 2, System.nanoTime() + TimeUnit.MINUTES.toNanos(10));
  }

  synchronized boolean awaitEmpty(long deadlineNanos) {
    return waitUntil(() -> queue.isEmpty() && !busy, deadlineNanos);
  }

  private synchronized boolean waitUntil(BooleanSupplier condition, long deadlineNanos) {
    try {
      while (!condition.getAsBoolean() && !closed && deadlineNanos - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return condition.getAsBoolean();
  }

  synchronized void close() {
    closed = true;
    queue.clear();
    notifyAll();
  }
}
