package io.jfscsi.mount.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import io.jfscsi.core.options.ClientFlags;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryPlanTest {
  private static final long MIB = 1 << 20;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--buffer-size=300",
        "--buffer-size=8G",
        "--cache-dir=memory --cache-size=4G --buffer-size=1G"
      })
  void allThatIsPlannedFitsEveryLimit(String given) throws FsException {
    List<String> arguments = List.of(given.split(" "));
    for (long limit = MemoryPlan.SAFE_BYTES; limit < 8192 * MIB; limit += limit / 7) {
      var plan = new MemoryPlan(limit);
      ClientFlags flags = ClientFlags.parse(plan.fit(arguments, ClientFlags.parse(arguments)));
      long cache = flags.cache().onDisk() ? 0 : flags.cache().sizeBytes();
      assertThat(flags.bufferBytes() + cache + plan.heapBytes() + 3 * plan.slotsBytes())
          .isLessThanOrEqualTo(limit - 144 * MIB);
    }
  }

  @Test
  void flagsThatFitStayAsTheyAre() throws FsException {
    assertThat(new MemoryPlan(1024 * MIB).fit(List.of(), ClientFlags.parse(List.of()))).isEmpty();
  }

  @Test
  void theLowestLimitLeavesTheSmallestBufferAndNoMemoryCache() throws FsException {
    List<String> given = List.of("--cache-dir=memory", "--cache-size=1G");
    ClientFlags flags =
        ClientFlags.parse(new MemoryPlan(256 * MIB).fit(given, ClientFlags.parse(given)));
    assertThat(flags.bufferBytes()).isEqualTo(ClientFlags.MIN_BUFFER_BYTES);
    assertThat(flags.cache().sizeBytes()).isZero();
  }

  @Test
  void aLimitThatCannotWorkIsRefused() {
    assertThatThrownBy(() -> new MemoryPlan(200 * MIB).fit(List.of(), ClientFlags.parse(List.of())))
        .hasMessageContaining("at least 256Mi");
  }
}
