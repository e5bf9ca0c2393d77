package io.jfscsi.core.control;

import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.Chunks;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Overlay;
import io.jfscsi.core.meta.record.Slice;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads the chunks of many files in few round trips, and hands those that exist on in order. */
public final class ChunkBatches {
  private static final int CHUNKS_PER_READ = 500;

  public interface Visitor {
    void visit(Node file, int index, List<Slice> records) throws FsException;
  }

  private final Engine engine;
  private final Visitor visitor;
  private final Map<Key.Chunk, Node> waiting = new LinkedHashMap<>();

  public ChunkBatches(Engine engine, Visitor visitor) {
    this.engine = engine;
    this.visitor = visitor;
  }

  public void add(Node file) throws FsException {
    for (Key.Chunk key :
        Chunks.candidates(engine, file.inode(), 0, Chunks.countFor(file.attr().length()))) {
      waiting.put(key, file);
      if (waiting.size() >= CHUNKS_PER_READ) {
        flush();
      }
    }
  }

  public void flush() throws FsException {
    Values values = waiting.isEmpty() ? new Values() : engine.read(waiting.keySet());
    for (Map.Entry<Key.Chunk, Node> chunk : waiting.entrySet()) {
      List<Slice> records = values.get(chunk.getKey());
      if (records != null) {
        visitor.visit(chunk.getValue(), chunk.getKey().index(), records);
      }
    }
    waiting.clear();
  }

  /** What a reader of the file sees of a chunk, holes included. */
  public static List<Slice> visible(long fileLength, int index, List<Slice> records) {
    return Overlay.visible(
        records,
        0,
        Math.clamp(fileLength - (long) index * Slice.CHUNK_BYTES, 0, Slice.CHUNK_BYTES));
  }

  public static Set<Block> blocksOf(List<Slice> pieces, int blockBytes) {
    Set<Block> blocks = new LinkedHashSet<>();
    for (Slice piece : pieces) {
      blocks.addAll(blocksOf(piece, blockBytes));
    }
    return blocks;
  }

  /** The blocks that a piece reads from. */
  public static List<Block> blocksOf(Slice piece, int blockBytes) {
    List<Block> blocks = new ArrayList<>();
    int end = piece.isHole() ? 0 : Math.min(piece.sizeBytes(), piece.offset() + piece.length());
    for (int offset = piece.offset() / blockBytes * blockBytes;
        offset < end;
        offset += blockBytes) {
      blocks.add(Block.at(piece.id(), piece.sizeBytes(), offset, blockBytes));
    }
    return blocks;
  }
}
