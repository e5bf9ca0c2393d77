package io.jfscsi.core.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class BandwidthTest {
  @Test
  void allowsAShortBurstAndThenTheRate() {
    var now = new AtomicLong();
    var megabytePerSecond = new Bandwidth(8, now::get);
    assertThat(megabytePerSecond.reserve(250_000)).isZero();
    assertThat(megabytePerSecond.reserve(2_000_000)).isEqualTo(2_000_000_000L);
    now.addAndGet(Duration.ofHours(1).toNanos());
    assertThat(megabytePerSecond.reserve(1_000_000))
        .as("an idle hour earns only the burst")
        .isEqualTo(750_000_000L);
  }
}
