package io.jfscsi.core.cache;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.store.Buffer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Blocks as files in one or more directories. A block is looked for in all, so their number may
 * change.
 */
public final class DiskCache implements BlockCache {
  private static final Logger LOG = LoggerFactory.getLogger(DiskCache.class);
  private final List<CacheDirectory> directories = new ArrayList<>();

  /** {@code backlogBytes} bounds the memory of blocks that wait for the disk. */
  public DiskCache(Setting setting, CacheOptions options, long backlogBytes, InstantSource clock)
      throws FsException {
    if (!setting.uuid().matches("[\\w-]+")) {
      throw new FsException(Errno.EINVAL, "the volume's UUID cannot name a cache directory");
    }
    List<Path> roots = CachePaths.expand(options.directories());
    for (Path root : roots) {
      Path own = root.resolve(setting.uuid());
      try {
        Files.createDirectories(root);
        CacheFile.createFolderOf(own.resolve("raw"), options.fileMode());
        directories.add(
            new CacheDirectory(
                own,
                setting.flag("HashPrefix"),
                options.shareOf(roots.size()),
                Math.max(setting.blockSizeBytes(), backlogBytes / roots.size()),
                clock));
      } catch (IOException e) {
        LOG.warn("Not caching in {}: {}", root, e.toString());
      }
    }
  }

  /** Removes the blocks of a cache that is closed. Those that wait for upload stay. */
  public static void clean(Setting setting, CacheOptions options) throws FsException {
    for (Path root : CachePaths.expand(options.directories())) {
      var folder =
          new BlockFolder(root.resolve(setting.uuid()).resolve("raw"), setting.flag("HashPrefix"));
      try {
        folder.scan((block, _) -> CacheFile.delete(folder.path(block)));
      } catch (IOException e) {
        LOG.warn("Could not clean {}: {}", root, e.toString());
      }
    }
  }

  List<CacheDirectory> directories() {
    return directories;
  }

  /** Where a new file goes, or null if no disk works. */
  @Nullable CacheDirectory home(Block block) {
    for (int i = 0; i < directories.size(); i++) {
      CacheDirectory directory =
          directories.get(Math.floorMod(block.sliceId() + block.index() + i, directories.size()));
      if (directory.health.isUsable()) {
        return directory;
      }
    }
    return null;
  }

  @Override
  public boolean read(Block block, int offset, MemorySegment into) {
    for (CacheDirectory directory : directories) {
      if (directory.read(block, offset, into)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean contains(Block block) {
    for (CacheDirectory directory : directories) {
      if (directory.contains(block)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean offer(Block block, Buffer data) {
    return home(block) instanceof CacheDirectory home && home.offer(block, data);
  }

  @Override
  public UUID identity() {
    return directories.isEmpty() ? UUID.randomUUID() : directories.getFirst().identity();
  }

  @Override
  public boolean put(Block block, Buffer data) {
    return home(block) instanceof CacheDirectory home && home.put(block, data);
  }

  @Override
  public void remove(Block block) {
    directories.forEach(directory -> directory.remove(block));
  }

  @Override
  public long blocks() {
    return directories.stream().mapToLong(CacheDirectory::blocks).sum();
  }

  @Override
  public long bytes() {
    return directories.stream().mapToLong(CacheDirectory::bytes).sum();
  }

  @Override
  public void close() {
    directories.forEach(CacheDirectory::close);
  }
}
