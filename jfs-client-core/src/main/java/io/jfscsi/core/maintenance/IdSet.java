package io.jfscsi.core.maintenance;

import io.jfscsi.core.FsException;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Inode numbers or slice ids, in about two bytes each and much less where they are dense. */
final class IdSet {
  interface Visitor {
    void visit(List<Long> ids) throws FsException;
  }

  private final Roaring64NavigableMap bits = new Roaring64NavigableMap(false, false);

  /** Tells whether the id is new. */
  boolean add(long id) {
    if (bits.contains(id)) {
      return false;
    }
    bits.addLong(id);
    return true;
  }

  /** Quicker than {@link #add}. */
  void include(long id) {
    bits.addLong(id);
  }

  boolean contains(long id) {
    return bits.contains(id);
  }

  void removeAll(IdSet other) {
    bits.andNot(other.bits);
  }

  void forEachBatch(int size, Visitor visitor) throws FsException {
    var batch = new ArrayList<Long>();
    for (var ids = bits.getLongIterator(); ids.hasNext(); ) {
      batch.add(ids.next());
      if (batch.size() == size || !ids.hasNext()) {
        visitor.visit(List.copyOf(batch));
        batch.clear();
      }
    }
  }
}
