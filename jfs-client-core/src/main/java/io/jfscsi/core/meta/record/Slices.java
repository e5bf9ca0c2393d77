package io.jfscsi.core.meta.record;

import java.util.ArrayList;
import java.util.List;

/** Cuts and joins the pieces of a chunk. */
public final class Slices {
  private Slices() {}

  /** The parts of a stored piece that each lie in one block. */
  public static List<Slice> byBlock(Slice piece, int blockBytes) {
    var parts = new ArrayList<Slice>(2);
    for (int at = piece.position(); at < piece.end(); at = parts.getLast().end()) {
      int room = blockBytes - (piece.offset() + at - piece.position()) % blockBytes;
      parts.add(piece.between(at, Math.min(piece.end(), at + room)));
    }
    return parts;
  }

  /** Pieces in order of position, with each run that continues one slice, or one hole, as one. */
  public static List<Slice> joined(List<Slice> pieces) {
    var joined = new ArrayList<Slice>();
    for (Slice piece : pieces) {
      Slice last = joined.isEmpty() ? null : joined.getLast();
      if (last != null
          && last.id() == piece.id()
          && last.end() == piece.position()
          && (piece.isHole() || last.offset() + last.length() == piece.offset())) {
        joined.set(
            joined.size() - 1,
            new Slice(
                last.position(),
                last.id(),
                last.sizeBytes(),
                last.offset(),
                last.length() + piece.length()));
      } else {
        joined.add(piece);
      }
    }
    return joined;
  }
}
