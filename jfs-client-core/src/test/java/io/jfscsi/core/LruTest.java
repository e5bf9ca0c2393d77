package io.jfscsi.core;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LruTest {
  @Test
  void dropsWhatWasUsedLongestAgo() {
    var cache = new Lru<Integer, String>(5, String::length);
    cache.put(1, "aa");
    cache.put(2, "bb");
    assertThat(cache.get(1)).isEqualTo("aa");

    cache.put(3, "cc");

    assertThat(cache.snapshot()).containsOnlyKeys(1, 3);
  }

  @Test
  void replacedAndRemovedValuesFreeTheirWeight() {
    var cache = new Lru<Integer, String>(5, String::length);
    cache.put(1, "aaaa");
    cache.update(1, _ -> "a");
    cache.put(2, "bbbb");
    cache.update(2, _ -> null);
    cache.put(3, "cccc");
    assertThat(cache.snapshot()).containsOnlyKeys(1, 3);

    cache.put(4, "too heavy");
    assertThat(cache.snapshot()).isEmpty();
  }
}
