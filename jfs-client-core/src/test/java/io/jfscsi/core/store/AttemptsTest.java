package io.jfscsi.core.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LongSummaryStatistics;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class AttemptsTest {
  private static LongSummaryStatistics pauses(int failures) {
    return LongStream.generate(() -> Attempts.Method.DELETE.pauseMillis(failures))
        .limit(200)
        .summaryStatistics();
  }

  @Test
  void pausesDifferAndGrowUpToALimit() {
    assertThat(pauses(1).getMin()).isPositive().isLessThan(pauses(1).getMax());
    assertThat(pauses(3).getMin()).isGreaterThan(pauses(1).getMax());
    assertThat(pauses(1000).getMax()).isBetween(5000L, 10_000L);
  }
}
