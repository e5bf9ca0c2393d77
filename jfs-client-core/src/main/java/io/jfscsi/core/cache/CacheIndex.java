package io.jfscsi.core.cache;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a cache holds and when each block was last used. It chooses what to evict. Lookups take no
 * lock.
 */
final class CacheIndex<V> {
  private static final long PRECISION_MILLIS = 2;

  static final class Item<V> {
    final Block block;
    final long bytes;
    final V value;
    private volatile long usedMillis;

    private Item(Block block, long bytes, V value, long usedMillis) {
      this.block = block;
      this.bytes = bytes;
      this.value = value;
      this.usedMillis = usedMillis;
    }
  }

  private record Candidate(Block block, long usedMillis) {}

  private final Map<Block, Item<V>> items = new ConcurrentHashMap<>();
  private final AtomicLong bytes = new AtomicLong();
  private final CacheOptions options;
  private final InstantSource clock;
  private final Consumer<Item<V>> discard;

  /** {@code discard} frees what an item that left the index held. */
  CacheIndex(CacheOptions options, InstantSource clock, Consumer<Item<V>> discard) {
    this.options = options;
    this.clock = clock;
    this.discard = discard;
  }

  @Nullable V use(Block block) {
    Item<V> item = items.get(block);
    if (item == null) {
      return null;
    }
    long now = clock.millis();
    // Readers of a hot block would otherwise fight over one cache line.
    if (now - item.usedMillis >= PRECISION_MILLIS) {
      item.usedMillis = now;
    }
    return item.value;
  }

  boolean contains(Block block) {
    return items.containsKey(block);
  }

  /** Returns false, and changes nothing, if the block is known. */
  boolean add(Block block, long sizeBytes, V value, long usedMillis) {
    boolean added =
        items.putIfAbsent(block, new Item<>(block, sizeBytes, value, usedMillis)) == null;
    if (added) {
      bytes.addAndGet(sizeBytes);
    }
    return added;
  }

  void remove(Block block) {
    Item<V> item = items.remove(block);
    if (item != null) {
      bytes.addAndGet(-item.bytes);
      discard.accept(item);
    }
  }

  /** Evicts until the index is within both limits, and returns whether it is. */
  synchronized boolean shrinkTo(long maxBytes, long maxItems) {
    if (bytes() <= maxBytes && size() <= maxItems) {
      return true;
    }
    if (options.eviction() == CacheOptions.Eviction.NONE) {
      return false;
    }
    List<Candidate> order = evictionOrder();
    // Ordering visits every item, so each time frees a twentieth more than it must.
    for (int i = 0;
        i < order.size()
            && (bytes() > maxBytes - maxBytes / 20 || size() > maxItems - maxItems / 20);
        i++) {
      remove(order.get(i).block);
    }
    return bytes() <= maxBytes && size() <= maxItems;
  }

  private List<Candidate> evictionOrder() {
    List<Candidate> order = new ArrayList<>();
    items.values().forEach(item -> order.add(new Candidate(item.block, item.usedMillis)));
    if (options.eviction() == CacheOptions.Eviction.LRU) {
      order.sort(Comparator.comparingLong(Candidate::usedMillis));
      return order;
    }
    // The older of two random blocks: a scan larger than the cache then still finds some of its
    // blocks.
    Collections.shuffle(order, ThreadLocalRandom.current());
    for (int i = 0; i + 1 < order.size(); i++) {
      int rival = ThreadLocalRandom.current().nextInt(i + 1, order.size());
      if (order.get(rival).usedMillis < order.get(i).usedMillis) {
        Collections.swap(order, i, rival);
      }
    }
    return order;
  }

  void expire() {
    if (options.expiry().isPositive()) {
      long oldest = clock.millis() - options.expiry().toMillis();
      items.values().stream()
          .filter(item -> item.usedMillis < oldest)
          .forEach(item -> remove(item.block));
    }
  }

  Set<Block> blocks() {
    return new HashSet<>(items.keySet());
  }

  long size() {
    return items.size();
  }

  long bytes() {
    return bytes.get();
  }
}
