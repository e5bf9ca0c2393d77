package io.jfscsi.core.cache;

import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.threads.Sweeper;
import java.lang.foreign.MemorySegment;
import java.time.InstantSource;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/** Blocks in off-heap memory. With a size of 0 it keeps nothing. */
public final class MemoryCache implements BlockCache {
  private final CacheOptions options;
  private final InstantSource clock;
  private final CacheIndex<Buffer> index;
  private final Sweeper expiry;
  private final UUID identity = new UUID(0, ThreadLocalRandom.current().nextLong());
  private boolean closed;

  public MemoryCache(CacheOptions options, InstantSource clock) {
    this.options = options;
    this.clock = clock;
    var held = new CacheIndex<Buffer>(options, clock, item -> item.value.close());
    index = held;
    expiry =
        new Sweeper(
            "cache-expiry",
            options.tidyInterval(),
            () -> {
              held.expire();
              return held.size() > 0;
            });
  }

  @Override
  public boolean read(Block block, int offset, MemorySegment into) {
    Buffer data = index.use(block);
    return data != null && data.copyTo(offset, into);
  }

  @Override
  public boolean contains(Block block) {
    return index.contains(block);
  }

  @Override
  public boolean offer(Block block, Buffer data) {
    return put(block, data);
  }

  @Override
  public UUID identity() {
    return identity;
  }

  @Override
  public synchronized boolean put(Block block, Buffer data) {
    if (index.contains(block)) {
      return true;
    }
    long bytes = Buffer.capacityFor(block.sizeBytes());
    if (closed
        || bytes > options.sizeBytes()
        || !index.shrinkTo(options.sizeBytes() - bytes, options.itemLimit() - 1)
        || !data.retain()) {
      return false;
    }
    index.add(block, bytes, data, clock.millis());
    if (options.expiry().isPositive()) {
      expiry.wake();
    }
    return true;
  }

  @Override
  public void remove(Block block) {
    index.remove(block);
  }

  @Override
  public long blocks() {
    return index.size();
  }

  @Override
  public long bytes() {
    return index.bytes();
  }

  @Override
  public synchronized void close() {
    closed = true;
    index.blocks().forEach(index::remove);
  }
}
