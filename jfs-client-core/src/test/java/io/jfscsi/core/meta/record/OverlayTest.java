package io.jfscsi.core.meta.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class OverlayTest {
  private static final int SIZE = 100;

  /** For each position, which byte of which slice shows there; 0 for a hole. */
  private static long[] paint(List<Slice> records) {
    long[] canvas = new long[SIZE];
    for (Slice record : records) {
      for (int i = 0; i < record.length(); i++) {
        canvas[record.position() + i] =
            record.isHole() ? 0 : record.id() << 32 | (record.offset() + i);
      }
    }
    return canvas;
  }

  @Test
  void theVisiblePiecesTileARangeAndReadAsTheRecordsPaintedInOrder() {
    var random = new Random(2);
    for (int round = 0; round < 2000; round++) {
      var records = new ArrayList<Slice>();
      for (int id = random.nextInt(12); id > 0; id--) {
        int position = random.nextInt(SIZE);
        int length = random.nextInt(SIZE - position + 1);
        records.add(
            random.nextInt(5) == 0
                ? Slice.hole(position, length)
                : new Slice(position, id, 2 * SIZE, random.nextInt(SIZE), length));
      }
      int from = random.nextInt(SIZE);
      int to = random.nextInt(from, SIZE + 1);

      List<Slice> pieces = Overlay.visible(records, from, to);

      assertThat(paint(Overlay.visible(records))).isEqualTo(paint(records));
      assertThat(Arrays.copyOfRange(paint(pieces), from, to))
          .isEqualTo(Arrays.copyOfRange(paint(records), from, to));
      int position = from;
      for (Slice piece : pieces) {
        assertThat(piece.position()).isEqualTo(position).isLessThan(piece.end());
        position = piece.end();
      }
      assertThat(position).isEqualTo(to);
    }
  }
}
