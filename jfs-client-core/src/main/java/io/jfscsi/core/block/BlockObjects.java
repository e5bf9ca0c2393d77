package io.jfscsi.core.block;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.Scratch;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Blocks as objects of the store: their keys and their compression. */
final class BlockObjects {
  private final ObjectStore store;
  private final boolean hashPrefix;
  private final boolean ranges;
  private final @Nullable Compression compression;
  // Apart, so that stalled uploads do not hold up reads.
  private final Scratch packing = new Scratch();
  private final Scratch unpacking = new Scratch();

  BlockObjects(Setting setting, ObjectStore store) throws FsException {
    this.store = store;
    hashPrefix = setting.flag("HashPrefix");
    compression = Compression.of(setting);
    ranges = compression == null && setting.text("EncryptKey").isEmpty();
  }

  String key(Block block) {
    return block.key(hashPrefix);
  }

  /** Whether a part of a block can be fetched without the rest. */
  boolean hasRanges() {
    return ranges;
  }

  void put(Block block, MemorySegment data, int tier) throws FsException {
    Compression codec = compression;
    if (codec == null) {
      store.put(key(block), data, tier);
    } else if (!data.isNative()) {
      try (Buffer copy = Buffer.copyOf(data)) {
        put(block, copy.memory(), tier);
      }
    } else {
      packing.with(
          codec.bound(block.sizeBytes()),
          packed -> {
            int size = codec.pack(data.asByteBuffer(), packed.asByteBuffer());
            store.put(key(block), packed.asSlice(0, size), tier);
            return size;
          });
    }
  }

  /** Fetches a whole block into off-heap memory. */
  void get(Block block, MemorySegment into) throws FsException {
    String key = key(block);
    Compression codec = compression;
    int size =
        codec == null
            ? store.get(key, into, _ -> {})
            : unpacking.with(
                codec.bound(block.sizeBytes()),
                packed ->
                    codec.unpack(
                        packed.asSlice(0, store.get(key, packed, _ -> {})).asByteBuffer(),
                        into.asByteBuffer()));
    if (size != block.sizeBytes()) {
      throw new FsException(
          Errno.EIO,
          "object " + key + " is damaged: it does not hold " + block.sizeBytes() + " bytes");
    }
  }

  void getRange(Block block, int offset, MemorySegment into) throws FsException {
    store.getRange(key(block), offset, into);
  }

  boolean exists(Block block) throws FsException {
    return store.head(key(block)) != null;
  }

  void delete(List<Block> blocks) throws FsException {
    store.deleteAll(blocks.stream().map(this::key).toList());
  }
}
