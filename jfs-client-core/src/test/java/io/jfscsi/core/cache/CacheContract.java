package io.jfscsi.core.cache;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.CacheOptions.Eviction;
import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.testing.Samples;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the disk cache and the memory cache both do. */
abstract class CacheContract {
  static final int SIZE = 64 << 10;
  final AtomicLong millis = new AtomicLong(System.currentTimeMillis());
  final InstantSource clock = () -> Instant.ofEpochMilli(millis.get());
  final List<BlockCache> opened = new ArrayList<>();
  @TempDir Path folder;

  abstract BlockCache create(CacheOptions options) throws FsException;

  BlockCache open(CacheOptions options) throws FsException {
    opened.add(create(options));
    return opened.getLast();
  }

  BlockCache open(long sizeBytes, int items, Eviction eviction, Duration expiry)
      throws FsException {
    return open(
        new CacheOptions(
            List.of(folder.toString()),
            sizeBytes,
            items,
            0,
            0600,
            CacheOptions.Verification.EXTEND,
            eviction,
            Duration.ZERO,
            expiry));
  }

  @AfterEach
  void closeCaches() {
    opened.forEach(BlockCache::close);
  }

  static Block block(int id) {
    return new Block(id, 0, SIZE);
  }

  boolean put(BlockCache cache, int id) {
    millis.addAndGet(10);
    try (Buffer data = Buffer.copyOf(MemorySegment.ofArray(Samples.bytesOf(block(id))))) {
      return cache.put(block(id), data);
    }
  }

  /** Also checks the bytes of a hit. */
  static boolean hits(BlockCache cache, int id) {
    MemorySegment into = Arena.ofAuto().allocate(100);
    boolean hit = cache.read(block(id), 5000, into);
    if (hit) {
      assertThat(into.toArray(JAVA_BYTE)).isEqualTo(Samples.bytesOf(block(id), 5000, 100));
    }
    return hit;
  }

  @Test
  void servesAnOfferedBlockAtOnceUntilItIsRemoved() throws Exception {
    BlockCache cache = open(1 << 20, 0, Eviction.LRU, Duration.ZERO);
    try (Buffer data = Buffer.copyOf(MemorySegment.ofArray(Samples.bytesOf(block(1))))) {
      cache.offer(block(1), data);
    }
    assertThat(hits(cache, 1)).isTrue();
    cache.remove(block(1));
    await().until(() -> !hits(cache, 1) && cache.bytes() == 0);
  }

  @ParameterizedTest
  @EnumSource(Eviction.class)
  void neverOutgrowsItsSize(Eviction eviction) throws Exception {
    BlockCache cache = open(1 << 20, 0, eviction, Duration.ZERO);
    for (int id = 1; id <= 40; id++) {
      put(cache, id);
      assertThat(cache.bytes()).isLessThanOrEqualTo(1 << 20);
    }
    assertThat(cache.blocks()).isGreaterThan(12);
    assertThat(hits(cache, 40)).isEqualTo(eviction != Eviction.NONE);
  }

  @Test
  void evictsWhatWasUsedLongestAgo() throws Exception {
    BlockCache cache = open(1 << 20, 3, Eviction.LRU, Duration.ZERO);
    List.of(1, 2, 3).forEach(id -> put(cache, id));
    millis.addAndGet(10);
    hits(cache, 1);
    put(cache, 4);
    assertThat(IntStream.rangeClosed(1, 4).filter(id -> hits(cache, id))).containsExactly(1, 3, 4);
  }

  @Test
  void dropsBlocksThatHaveExpired() throws Exception {
    BlockCache cache = open(1 << 20, 0, Eviction.LRU, Duration.ofMillis(50));
    put(cache, 1);
    put(cache, 2);
    millis.addAndGet(45);
    await().until(() -> !cache.contains(block(1)));
    assertThat(hits(cache, 2)).isTrue();
  }

  @Test
  void givesRightBytesOrNoneWhileItEvicts() throws Exception {
    BlockCache cache = open(4 * SIZE, 0, Eviction.TWO_RANDOM, Duration.ZERO);
    var hitCount = new AtomicInteger();
    Samples.inParallel(
        4,
        thread ->
            new SplittableRandom(thread)
                .ints(200, 1, 9)
                .forEach(id -> {
                  if (hits(cache, id)) {
                    hitCount.incrementAndGet();
                  } else {
                    put(cache, id);
                  }
                }));
    assertThat(hitCount).hasPositiveValue();
    assertThat(cache.bytes()).isLessThanOrEqualTo(4 * SIZE);
  }
}
