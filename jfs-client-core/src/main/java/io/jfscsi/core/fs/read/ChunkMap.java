package io.jfscsi.core.fs.read;

import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.meta.record.Slice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A chunk's records, and what they leave visible. */
final class ChunkMap {
  private final List<Slice> records;
  private volatile @Nullable List<Slice> visible;

  ChunkMap(List<Slice> records) {
    this.records = records;
  }

  List<Slice> records() {
    return records;
  }

  /** Adds the pieces that tile a range of positions. */
  void collect(int from, int to, List<Slice> into) {
    List<Slice> pieces = visible;
    if (pieces == null) {
      pieces =
          records.size() == 1 && records.getFirst().position() == 0
              ? records
              : Overlay.visible(records);
      visible = pieces;
    }
    int first = 0;
    for (int after = pieces.size(); first < after; ) {
      int middle = (first + after) >>> 1;
      if (pieces.get(middle).end() <= from) {
        first = middle + 1;
      } else {
        after = middle;
      }
    }
    int at = from;
    for (int i = first; i < pieces.size() && at < to; i++) {
      into.add(pieces.get(i).between(at, Math.min(to, pieces.get(i).end())));
      at = into.getLast().end();
    }
    if (at < to) {
      into.add(Slice.hole(at, to - at));
    }
  }
}
