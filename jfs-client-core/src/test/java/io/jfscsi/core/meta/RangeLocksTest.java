package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.RangeLock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RangeLocksTest {
  private static final int SIZE = 30;

  @Test
  void locksStaySortedMergedAndEqualToAByteByByteModel() {
    var random = new Random(3);
    var model = new LockMode[SIZE];
    Arrays.fill(model, LockMode.UNLOCK);
    List<RangeLock> held = List.of();
    for (int step = 0; step < 3000; step++) {
      int start = random.nextInt(SIZE);
      int end = random.nextInt(start, SIZE);
      LockMode mode = List.of(LockMode.values()).get(random.nextInt(3));
      Arrays.fill(model, start, end + 1, mode);
      held =
          RangeLocks.apply(
              held, new RangeLock(mode, 1, start, end == SIZE - 1 ? Long.MAX_VALUE : end));

      var expected = new ArrayList<RangeLock>();
      for (int from = 0, to = 1; from < SIZE; to++) {
        if (to == SIZE || model[to] != model[from]) {
          expected.add(new RangeLock(model[from], 1, from, to == SIZE ? Long.MAX_VALUE : to - 1));
          from = to;
        }
      }
      expected.removeIf(lock -> lock.mode() == LockMode.UNLOCK);
      assertThat(held).isEqualTo(expected);
    }
  }
}
