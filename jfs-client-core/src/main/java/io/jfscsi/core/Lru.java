package io.jfscsi.core;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A bounded map that drops what was used longest ago. Safe for many threads. The JDK's map under
 * one lock beats a caching library here, since a fresh mount runs code that is barely compiled.
 */
public final class Lru<K, V> {
  private final SequencedMap<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);
  private final long capacity;
  private final ToIntFunction<V> weigher;
  private long weight;

  public Lru(long capacity) {
    this(capacity, _ -> 1);
  }

  /** The weights add up to at most the capacity. A value's weight must not change. */
  public Lru(long capacity, ToIntFunction<V> weigher) {
    this.capacity = capacity;
    this.weigher = weigher;
  }

  public synchronized @Nullable V get(K key) {
    return entries.get(key);
  }

  /** Returns the value that was replaced. */
  public synchronized @Nullable V put(K key, V value) {
    V old = entries.put(key, value);
    weight += weigher.applyAsInt(value) - (old == null ? 0 : weigher.applyAsInt(old));
    while (weight > capacity) {
      weight -= weigher.applyAsInt(entries.pollFirstEntry().getValue());
    }
    return old;
  }

  public synchronized @Nullable V remove(K key) {
    V old = entries.remove(key);
    weight -= old == null ? 0 : weigher.applyAsInt(old);
    return old;
  }

  /** Replaces a value in one step. Null stands for none, before and after. */
  public synchronized void update(K key, Function<@Nullable V, @Nullable V> change) {
    V value = change.apply(entries.get(key));
    if (value == null) {
      remove(key);
    } else {
      put(key, value);
    }
  }

  public synchronized void clear() {
    entries.clear();
    weight = 0;
  }

  public synchronized Map<K, V> snapshot() {
    return Map.copyOf(entries);
  }
}
