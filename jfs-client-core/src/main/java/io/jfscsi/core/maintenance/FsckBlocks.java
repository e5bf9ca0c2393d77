package io.jfscsi.core.maintenance;

import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.control.ChunkBatches;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.store.ObjectInfo;
import io.jfscsi.core.threads.Background;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.Volume;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks that the blocks which files show are stored. One that later writes cover is not needed.
 */
final class FsckBlocks {
  private static final int SUSPECTS_PER_ROUND = 256;

  private record Suspect(String path, Key.Chunk chunk, long fileLength, Block block) {}

  private final Volume volume;
  private final int blockBytes;
  private final Workers workers;
  private final Consumer<Fsck.Problem> problems;
  private final BlockSet listed = new BlockSet();
  private final List<Suspect> suspects = new ArrayList<>();

  /** Whether objects are the blocks' own bytes, so that their sizes can be checked. */
  private final boolean verbatim;

  /** What the first walk of a whole volume needs. The store is being listed meanwhile. */
  private final BlockSet needed = new BlockSet();

  private Background.@Nullable Task<Boolean> listing;
  private volatile boolean stopped;
  private boolean counting = true;
  private long checked;

  FsckBlocks(Volume volume, Workers workers, Consumer<Fsck.Problem> problems) {
    this.volume = volume;
    blockBytes = volume.setting().blockSizeBytes();
    this.workers = workers;
    this.problems = problems;
    verbatim =
        volume.setting().text("EncryptKey").isEmpty()
            && volume.setting().text("Compression").matches("(?i)none|");
  }

  long checked() {
    return checked;
  }

  /** Saves asking for each block on its own. */
  void startListing(Background background, LongConsumer progress) {
    listing = background.start(() -> listStore(progress));
  }

  /** Waits for the listing, and tells whether it lacks a block that was checked meanwhile. */
  boolean finishListing() throws FsException {
    Objects.requireNonNull(listing).join();
    listing = null;
    counting = false;
    return !listed.containsAll(needed);
  }

  void stopListing() {
    stopped = true;
  }

  private boolean listStore(LongConsumer progress) throws FsException {
    volume
        .store()
        .forEachPage(
            "chunks/",
            objects -> {
              if (stopped) {
                throw new CancellationException();
              }
              for (ObjectInfo object : objects) {
                Block block = Block.parse(object.key());
                if (block != null
                    && isWhole(object, block)
                    && volume.blocks().key(block).equals(object.key())) {
                  listed.add(block);
                }
              }
              progress.accept(objects.size());
            });
    return true;
  }

  private boolean isWhole(ObjectInfo object, Block block) {
    return verbatim ? object.sizeBytes() == block.sizeBytes() : object.sizeBytes() > 0;
  }

  void check(TreeNode file, Attr attr, Supplier<String> path) throws FsException {
    file.forEachChunk(
        volume.engine(),
        (chunk, records) -> {
          for (Block block : shown(chunk, records, attr.length())) {
            checked += counting ? 1 : 0;
            if (listing != null) {
              needed.add(block);
            } else if (!listed.contains(block)) {
              suspects.add(new Suspect(path.get(), chunk, attr.length(), block));
            }
          }
          if (suspects.size() >= SUSPECTS_PER_ROUND) {
            flush();
          }
        });
  }

  private Set<Block> shown(Key.Chunk chunk, List<Slice> records, long fileLength) {
    return ChunkBatches.blocksOf(
        ChunkBatches.visible(fileLength, chunk.index(), records), blockBytes);
  }

  /**
   * A block may be newer than the listing, or compacted away since. So the store is asked, and then
   * the file again.
   */
  void flush() throws FsException {
    var faults = new ConcurrentHashMap<Block, String>();
    for (Suspect suspect : suspects) {
      workers.submit(() -> {
        String key = volume.blocks().key(suspect.block());
        ObjectInfo object = volume.store().head(key);
        if (object == null) {
          faults.put(suspect.block(), "object " + key + " is missing");
        } else if (!isWhole(object, suspect.block())) {
          faults.put(suspect.block(), "object " + key + " has " + object.sizeBytes() + " bytes");
        }
      });
    }
    workers.await();
    suspects.removeIf(suspect -> !faults.containsKey(suspect.block()));
    Values now = volume.engine().read(suspects.stream().map(Suspect::chunk).distinct().toList());
    for (Suspect suspect : suspects) {
      String fault = faults.get(suspect.block());
      if (fault != null
          && shown(suspect.chunk(), now.get(suspect.chunk(), List.of()), suspect.fileLength())
              .contains(suspect.block())) {
        problems.accept(new Fsck.Problem(suspect.path(), suspect.chunk().inode(), fault, false));
      }
    }
    suspects.clear();
  }
}
