package io.jfscsi.core.fs.read;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Slice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The chunk lists that were read last. They answer only for the very version of a file that they
 * were read from.
 */
public final class ChunkMaps {
  private static final int MAX_CHUNKS_OF_A_FILE = 4096;

  /** In records, at about 100 bytes each. */
  private static final long CAPACITY = Math.min(500_000, Runtime.getRuntime().maxMemory() / 1024);

  /** A chunk, and its file's attributes at the same instant. */
  record View(Attr attr, ChunkMap map) {}

  private record FileMaps(Attr attr, Map<Integer, ChunkMap> chunks, int weight) {
    FileMaps with(Attr newer, Map<Integer, ChunkMap> changed) {
      boolean crowded = chunks.size() > MAX_CHUNKS_OF_A_FILE || weight > CAPACITY / 2;
      var all = new HashMap<>(crowded ? Map.of() : chunks);
      all.putAll(changed);
      int total = 4;
      for (ChunkMap map : all.values()) {
        total += 1 + map.records().size();
      }
      return new FileMaps(newer, all, total);
    }
  }

  private final Contents contents;
  private final Lru<Long, FileMaps> files = new Lru<>(CAPACITY, FileMaps::weight);

  public ChunkMaps(Contents contents) {
    this.contents = contents;
  }

  /** The ctime tells versions apart even when somebody has set the mtime back. */
  private static boolean sameContent(Attr one, Attr other) {
    return one.length() == other.length()
        && one.mtime().equals(other.mtime())
        && one.ctime().equals(other.ctime());
  }

  /** The chunk in this version of the file, or in a later one. */
  View get(long inode, Attr attr, int index) throws FsException {
    FileMaps maps = files.get(inode);
    ChunkMap map = maps != null && sameContent(maps.attr(), attr) ? maps.chunks().get(index) : null;
    return map != null ? new View(attr, map) : fetch(inode, index);
  }

  View fetch(long inode, int index) throws FsException {
    Contents.ChunkView view = contents.chunk(inode, index);
    put(inode, view.attr(), index, view.slices());
    return new View(view.attr(), new ChunkMap(view.slices()));
  }

  public void put(long inode, Attr attr, int index, List<Slice> records) {
    files.update(
        inode,
        old ->
            (old != null && sameContent(old.attr(), attr) ? old : new FileMaps(attr, Map.of(), 0))
                .with(attr, Map.of(index, new ChunkMap(records))));
  }

  /** Carries the lists over a commit of our own, if they were current just before it. */
  public void committed(long inode, Contents.Committed result) {
    files.update(
        inode,
        old -> {
          if (old == null || result.before() == null || !sameContent(old.attr(), result.before())) {
            return null;
          }
          var lists = new HashMap<Integer, List<Slice>>();
          for (Contents.Placed record : result.records()) {
            ChunkMap map = old.chunks().get(record.index());
            if (map != null) {
              lists
                  .computeIfAbsent(record.index(), _ -> new ArrayList<>(map.records()))
                  .add(record.slice());
            }
          }
          var changed = new HashMap<Integer, ChunkMap>();
          lists.forEach((index, list) -> changed.put(index, new ChunkMap(list)));
          return old.with(result.attr(), changed);
        });
  }

  void forget(long inode) {
    files.remove(inode);
  }
}
