package io.jfscsi.core.cache;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ClosedChannelException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Keeps the files of partly read blocks open, so that a further read is one system call. */
final class OpenFiles {
  private static final int LIMIT = 2048;
  private final Map<Block, CacheFile> files = new ConcurrentHashMap<>();
  private final BlockFolder folder;
  private final CacheOptions.Verification verification;

  OpenFiles(BlockFolder folder, CacheOptions.Verification verification) {
    this.folder = folder;
    this.verification = verification;
  }

  void read(Block block, int offset, MemorySegment into) throws IOException {
    CacheFile kept = files.get(block);
    if (kept != null) {
      try {
        kept.read(offset, into, verification);
        return;
      } catch (ClosedChannelException e) {
        // Closed to make room, or by the interrupt of any thread that was reading it.
        files.remove(block, kept);
      }
    }
    CacheFile file = CacheFile.open(folder.path(block), block);
    boolean keeping = false;
    try {
      file.read(offset, into, verification);
      keeping = into.byteSize() < block.sizeBytes() && files.putIfAbsent(block, file) == null;
    } finally {
      if (!keeping) {
        file.close();
      }
    }
    if (files.size() > LIMIT) {
      files.keySet().stream()
          .filter(_ -> ThreadLocalRandom.current().nextInt(16) == 0)
          .forEach(this::close);
    }
  }

  void close(Block block) {
    CacheFile file = files.remove(block);
    if (file != null) {
      file.close();
    }
  }

  void closeAll() {
    files.keySet().forEach(this::close);
  }
}
