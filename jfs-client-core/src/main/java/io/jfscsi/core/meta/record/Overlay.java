package io.jfscsi.core.meta.record;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What a chunk's records leave visible. */
public final class Overlay {
  private Overlay() {}

  /**
   * The visible pieces in order of position, from 0 to the end of the furthest record, with no gap:
   * what no record covers comes as a hole.
   */
  public static List<Slice> visible(List<Slice> records) {
    var pieces = new TreeMap<Integer, Slice>();
    for (Slice record : records) {
      if (record.length() > 0) {
        cut(pieces, record.position());
        cut(pieces, record.end());
        pieces.subMap(record.position(), record.end()).clear();
        pieces.put(record.position(), record);
      }
    }
    var result = new ArrayList<Slice>();
    int position = 0;
    for (Slice piece : pieces.values()) {
      if (piece.position() > position) {
        result.add(Slice.hole(position, piece.position() - position));
      }
      result.add(piece);
      position = piece.end();
    }
    return result;
  }

  /** The visible pieces that tile exactly the positions from {@code from} up to {@code to}. */
  public static List<Slice> visible(List<Slice> records, int from, int to) {
    var result = new ArrayList<Slice>();
    int position = from;
    for (Slice piece : visible(records)) {
      int end = Math.min(to, piece.end());
      if (end > position) {
        result.add(piece.between(position, end));
        position = end;
      }
    }
    if (position < to) {
      result.add(Slice.hole(position, to - position));
    }
    return result;
  }

  private static void cut(NavigableMap<Integer, Slice> pieces, int position) {
    Map.Entry<Integer, Slice> before = pieces.lowerEntry(position);
    if (before != null && before.getValue().end() > position) {
      Slice piece = before.getValue();
      pieces.put(piece.position(), piece.between(piece.position(), position));
      pieces.put(position, piece.between(position, piece.end()));
    }
  }
}
