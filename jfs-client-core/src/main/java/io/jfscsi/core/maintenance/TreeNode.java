package io.jfscsi.core.maintenance;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Chunks;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Slice;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One name of a tree, with all that is stored about its inode.
 *
 * @param attr null if the inode's record is lost
 * @param target a symlink's target; null if it is none, or lost
 * @param chunks a file's lists by index; null for a file too long to have them read ahead
 */
record TreeNode(
    Bytes name,
    Entry entry,
    @Nullable Attr attr,
    Map<Key.Xattr, Bytes> xattrs,
    @Nullable Bytes target,
    @Nullable Map<Key.Chunk, List<Slice>> chunks) {
  private static final int CHUNKS_PER_READ = 256;

  interface ChunkVisitor {
    void visit(Key.Chunk key, List<Slice> records) throws FsException;
  }

  long inode() {
    return entry.inode();
  }

  boolean isDirectory() {
    return entry.type() == FileType.DIRECTORY;
  }

  /** Visits a file's lists in order. */
  void forEachChunk(Engine engine, ChunkVisitor visitor) throws FsException {
    if (chunks != null) {
      visit(chunks, visitor);
      return;
    }
    List<Key.Chunk> keys =
        Chunks.candidates(
            engine, inode(), 0, Chunks.countFor(Objects.requireNonNull(attr).length()));
    for (int from = 0; from < keys.size(); from += CHUNKS_PER_READ) {
      List<Key.Chunk> batch = keys.subList(from, Math.min(keys.size(), from + CHUNKS_PER_READ));
      visit(present(batch, engine.read(batch)), visitor);
    }
  }

  static Map<Key.Chunk, List<Slice>> present(List<Key.Chunk> keys, Values values) {
    Map<Key.Chunk, List<Slice>> lists = LinkedHashMap.newLinkedHashMap(keys.size());
    for (Key.Chunk key : keys) {
      List<Slice> records = values.get(key);
      if (records != null) {
        lists.put(key, records);
      }
    }
    return lists;
  }

  private static void visit(Map<Key.Chunk, List<Slice>> lists, ChunkVisitor visitor)
      throws FsException {
    for (Map.Entry<Key.Chunk, List<Slice>> list : lists.entrySet()) {
      visitor.visit(list.getKey(), list.getValue());
    }
  }
}
