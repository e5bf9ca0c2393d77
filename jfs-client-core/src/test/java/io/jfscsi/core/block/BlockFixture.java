package io.jfscsi.core.block;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import io.jfscsi.core.testing.WatchedStore;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A volume with 1 MiB blocks in a directory, whose requests are watched. */
abstract class BlockFixture {
  static final int MIB = 1 << 20;
  private final List<BlockStore> opened = new ArrayList<>();
  @TempDir Path folder;
  Setting setting;
  WatchedStore watched;
  Clock clock = Clock.systemUTC();

  @BeforeEach
  void createVolume() throws FsException {
    use(
        MinioServer.setting("file", folder + "/bucket/")
            .with(json -> json.addProperty("BlockSize", 1024)));
  }

  @AfterEach
  void closeAll() {
    watched.release();
    opened.forEach(BlockStore::close);
  }

  void use(Setting other) throws FsException {
    setting = other;
    watched = new WatchedStore(ObjectStores.open(setting, Samples.storeOptions()));
  }

  BlockStore open(BlockOptions options) throws FsException {
    opened.add(new CachedBlocks(setting, watched.store, options, clock));
    return opened.getLast();
  }

  BlockOptions cached(long sizeBytes) {
    return BlockOptions.defaults().with(Samples.cacheIn(folder + "/cache", sizeBytes));
  }

  Path object(Block block) {
    return folder.resolve("bucket/demo/" + block.key(false));
  }

  /** Full blocks that are in the store and in no cache. */
  List<Block> stored(int count) throws FsException {
    List<Block> blocks = Block.ofSlice(7, count * MIB, MIB);
    BlockStore writer = open(BlockOptions.defaults());
    for (Block block : blocks) {
      Samples.upload(writer, block);
    }
    watched.requests.set(0);
    return blocks;
  }
}
