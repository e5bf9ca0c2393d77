package io.jfscsi.core.block;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.cache.Block;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PartialReadsTest {
  private static final int MIB = 1 << 20;

  @Test
  void aBlockIsFetchedWholeOnTheSecondPassAndNotAtTheEndOfTheFirst() {
    var reads = new PartialReads();
    var block = new Block(1, 0, 4 * MIB);

    assertThat(IntStream.range(0, 5).mapToObj(_ -> reads.add(block, MIB)))
        .containsExactly(false, false, false, false, true);
  }
}
