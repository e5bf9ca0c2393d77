package io.jfscsi.core.maintenance;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Chunks;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Slice;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads a page of a directory, with everything about its inodes, in two or three round trips. */
final class TreeReader {
  private static final int PAGE = 500;
  private static final int MAX_CHUNKS_AHEAD = 16;
  private static final int MAX_REREADS = 8;

  /** Nodes in order of name, and the cursor of the next page if there is one. */
  record Batch(List<TreeNode> nodes, @Nullable Bytes next) {}

  private final Engine engine;

  private final boolean withXattrs;

  TreeReader(Engine engine, boolean withXattrs) {
    this.engine = engine;
    this.withXattrs = withXattrs;
  }

  TreeNode top(Bytes name, Entry entry) throws FsException {
    return nodes(Map.of(new Key.Edge(0, name), entry)).getFirst();
  }

  Batch page(long directory, Bytes cursor) throws FsException {
    Page<Key.Edge, Entry> page = engine.scan(new Group.Entries(directory), cursor, PAGE);
    var result = new ArrayList<TreeNode>(page.rows().size());
    Map<Key.Edge, Entry> pending = page.rows();
    for (int rereads = 0; !pending.isEmpty(); rereads++) {
      var doubtful = new HashMap<Key.Edge, TreeNode>();
      for (TreeNode node : nodes(pending)) {
        if (node.attr() == null
            || (node.attr().type() == FileType.SYMLINK && node.target() == null)) {
          doubtful.put(new Key.Edge(directory, node.name()), node);
        } else {
          result.add(node);
        }
      }
      // A missing record is damage only if its name still leads there. Else the file was removed or
      // replaced.
      Values edges = doubtful.isEmpty() ? new Values() : engine.read(doubtful.keySet());
      pending = new HashMap<>();
      for (Map.Entry<Key.Edge, TreeNode> suspect : doubtful.entrySet()) {
        Entry now = edges.get(suspect.getKey());
        if (suspect.getValue().entry().equals(now)) {
          result.add(suspect.getValue());
        } else if (now != null && rereads < MAX_REREADS) {
          pending.put(suspect.getKey(), now);
        }
      }
    }
    result.sort(Comparator.comparing(TreeNode::name));
    return new Batch(result, page.next());
  }

  private List<TreeNode> nodes(Map<Key.Edge, Entry> entries) throws FsException {
    var queries = new ArrayList<Query<?>>(3 * entries.size());
    for (Entry entry : entries.values()) {
      queries.add(new Key.Inode(entry.inode()));
      if (withXattrs) {
        queries.add(new Group.Xattrs(entry.inode()));
      }
      if (entry.type() == FileType.FILE) {
        queries.add(new Key.Chunk(entry.inode(), 0));
      } else if (entry.type() == FileType.SYMLINK) {
        queries.add(new Key.Symlink(entry.inode()));
      }
    }
    Values values = engine.read(queries);
    var longer = new ArrayList<Query<?>>();
    var attrs = new ArrayList<@Nullable Attr>(entries.size());
    for (Entry entry : entries.values()) {
      Attr attr = values.get(new Key.Inode(entry.inode()));
      attrs.add(attr);
      if (attr != null && attr.length() > Slice.CHUNK_BYTES) {
        longer.addAll(Objects.requireNonNullElse(chunksAhead(entry.inode(), attr), List.of()));
      }
    }
    if (!longer.isEmpty()) {
      values.putAll(engine.read(longer));
    }
    var nodes = new ArrayList<TreeNode>(entries.size());
    for (Map.Entry<Key.Edge, Entry> row : entries.entrySet()) {
      Entry entry = row.getValue();
      Attr attr = attrs.get(nodes.size());
      List<Key.Chunk> keys = chunksAhead(entry.inode(), attr);
      nodes.add(
          new TreeNode(
              row.getKey().name(),
              entry,
              attr,
              withXattrs ? values.members(new Group.Xattrs(entry.inode())) : Map.of(),
              entry.type() == FileType.SYMLINK ? values.get(new Key.Symlink(entry.inode())) : null,
              keys == null ? null : TreeNode.present(keys, values)));
    }
    return nodes;
  }

  private static @Nullable List<Key.Chunk> chunksAhead(long inode, @Nullable Attr attr) {
    long count = attr != null && attr.isFile() ? Chunks.countFor(attr.length()) : 0;
    if (count > MAX_CHUNKS_AHEAD) {
      return null;
    }
    var keys = new ArrayList<Key.Chunk>((int) count);
    for (int index = 0; index < count; index++) {
      keys.add(new Key.Chunk(inode, index));
    }
    return keys;
  }
}
