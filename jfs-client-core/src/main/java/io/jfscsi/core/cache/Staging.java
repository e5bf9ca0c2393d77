package io.jfscsi.core.cache;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.threads.Workers;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/**
 * Blocks on the cache disk that are not in the store yet. They are the only copy, so nothing evicts
 * them.
 */
public final class Staging {
  private final DiskCache cache;
  private final Map<Block, CacheDirectory> staged = new ConcurrentHashMap<>();

  public Staging(DiskCache cache) {
    this.cache = cache;
  }

  /** Returns false if no disk has room or works. */
  public boolean add(Block block, MemorySegment data, int tier) {
    if (staged.containsKey(block)) {
      return true;
    }
    CacheDirectory home = cache.home(block);
    if (home == null || !home.reserve(block, true)) {
      return false;
    }
    boolean written =
        home.health.attempt(
            block, () -> CacheFile.write(home.staging.path(block), data, tier, true, home.options));
    if (!written || staged.putIfAbsent(block, home) != null) {
      home.release(block);
    }
    return written;
  }

  /** Takes on the files that another process left, and tells when each was written. */
  public void adoptAll(BiConsumer<Block, Instant> adopted) throws FsException {
    for (CacheDirectory directory : cache.directories()) {
      try {
        directory.staging.scan((block, file) -> {
          if (adopt(block, directory)) {
            adopted.accept(block, file.lastModifiedTime().toInstant());
          }
        });
      } catch (IOException e) {
        throw new FsException(
            Errno.EIO,
            "cannot list the blocks that wait for upload in " + directory.staging.root() + ": " + e,
            e);
      }
    }
  }

  /** Takes on one block, if another process has staged it. */
  public boolean adopt(Block block) {
    return cache.directories().stream()
        .anyMatch(
            directory -> Files.exists(directory.staging.path(block)) && adopt(block, directory));
  }

  private boolean adopt(Block block, CacheDirectory directory) {
    boolean unknown = staged.putIfAbsent(block, directory) == null;
    if (unknown) {
      directory.charge(block);
    }
    return unknown;
  }

  public boolean contains(Block block) {
    return staged.containsKey(block);
  }

  /**
   * Fills the segment and returns the block's tier; empty if the block is not staged, or no longer.
   */
  public OptionalInt read(Block block, int offset, MemorySegment into) throws FsException {
    CacheDirectory directory = staged.get(block);
    if (directory == null) {
      return OptionalInt.empty();
    }
    Path path = directory.staging.path(block);
    try (CacheFile file = CacheFile.open(path, block)) {
      file.read(offset, into, CacheOptions.Verification.EXTEND);
      return OptionalInt.of(file.tier());
    } catch (NoSuchFileException e) {
      return OptionalInt.empty();
    } catch (ClosedByInterruptException e) {
      throw Workers.interrupted();
    } catch (IOException e) {
      throw new FsException(
          Errno.EIO, "cannot read the staged block " + path + ": " + e.getMessage(), e);
    }
  }

  /** Ends a block's wait. Its file moves into the cache or is deleted. */
  public void remove(Block block, boolean keepCached) {
    CacheDirectory directory = staged.get(block);
    if (directory != null) {
      if (keepCached) {
        directory.keepStaged(block);
      }
      // Also after a move: JuiceFS links the two names, and a rename between links does nothing.
      CacheFile.delete(directory.staging.path(block));
      if (staged.remove(block, directory)) {
        directory.release(block);
      }
    }
  }

  public int blocks() {
    return staged.size();
  }

  public long bytes() {
    return staged.keySet().stream().mapToLong(Block::sizeBytes).sum();
  }
}
