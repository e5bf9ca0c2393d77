package io.jfscsi.core;

import java.time.Duration;

/** Remembers for a time that something happened. Past the capacity it forgets the oldest early. */
public final class Recently<K> {
  private final Lru<K, Long> times;
  private final long keepNanos;

  public Recently(long capacity, Duration keep) {
    times = new Lru<>(capacity);
    keepNanos = keep.toNanos();
  }

  public void add(K key) {
    times.put(key, System.nanoTime());
  }

  public boolean contains(K key) {
    return times.get(key) instanceof Long time && System.nanoTime() - time < keepNanos;
  }
}
