package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds the way from a directory up to the root, as it was no longer ago than {@code maxAge}. */
record Ancestry(Records records, RecordCache cache, Duration maxAge) {
  static final int MAX_DEPTH = 100_000;

  /** The directory and those above it, nearest first. The way ends at the trash. */
  List<Long> of(long directory) throws FsException {
    var way = new ArrayList<Long>();
    var fetched = new Values();
    for (long inode = directory; goesOn(inode, way); ) {
      way.add(inode);
      inode = inode == Inodes.ROOT ? 0 : parentOf(new Key.Inode(inode), fetched);
    }
    return way;
  }

  private long parentOf(Key.Inode key, Values fetched) throws FsException {
    if (!fetched.has(key)) {
      RecordCache.Held held = cache.get(key);
      if (held != null
          && held.value() instanceof Attr attr
          && cache.ageDespiteReports(key, held) < maxAge.toNanos()) {
        return attr.parent();
      }
      fetched.putAll(records.fetch(lastKnownWay(key)));
    }
    return fetched.get(key) instanceof Attr attr ? attr.parent() : 0;
  }

  /** Directories seldom move, so one round trip for these usually confirms the rest of the way. */
  private Set<Key.Inode> lastKnownWay(Key.Inode from) {
    var way = new LinkedHashSet<Key.Inode>();
    for (Key.Inode key = from;
        way.add(key) && records.last(key) instanceof Attr attr && attr.parent() > Inodes.ROOT; ) {
      key = new Key.Inode(attr.parent());
    }
    return way;
  }

  private static boolean goesOn(long inode, List<Long> way) {
    return inode != 0 && !Inodes.isTrash(inode) && way.size() < MAX_DEPTH;
  }
}
