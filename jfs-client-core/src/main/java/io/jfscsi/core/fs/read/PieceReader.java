package io.jfscsi.core.fs.read;

import io.jfscsi.core.FsException;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Slices;
import io.jfscsi.core.threads.Pools;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** Reads pieces of slices into their places, side by side where each would wait for the store. */
public final class PieceReader implements AutoCloseable {
  private static final int THREADS = 32;
  private static final Thread OTHER_THREAD = Thread.ofPlatform().unstarted(() -> {});

  private final BlockStore blocks;
  private final ExecutorService helpers = Pools.onDemand("read", THREADS);

  public PieceReader(BlockStore blocks) {
    this.blocks = blocks;
  }

  /** Each piece goes to its position less {@code origin}. Holes become zeros. */
  void read(List<Slice> pieces, int origin, MemorySegment into) throws FsException {
    var parts = new ArrayList<Slice>(2);
    for (Slice piece : pieces) {
      if (piece.isHole()) {
        into.asSlice(piece.position() - origin, piece.length()).fill((byte) 0);
      } else {
        parts.addAll(Slices.byBlock(piece, blocks.blockSizeBytes()));
      }
    }
    // A confined segment belongs to its thread.
    if (parts.size() <= 2 || !into.isAccessibleBy(OTHER_THREAD)) {
      for (Slice part : parts) {
        read(part, origin, into);
      }
      return;
    }
    var results = new ArrayList<CompletableFuture<@Nullable FsException>>();
    for (Slice part : parts) {
      results.add(
          CompletableFuture.supplyAsync(
              () -> attempt(part, origin, into),
              blocks.isCached(block(part)) ? Runnable::run : helpers));
    }
    // All must end before the segment goes back to the caller.
    CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new)).join();
    for (CompletableFuture<@Nullable FsException> result : results) {
      if (result.join() instanceof FsException failure) {
        throw failure;
      }
    }
  }

  private @Nullable FsException attempt(Slice part, int origin, MemorySegment into) {
    try {
      read(part, origin, into);
      return null;
    } catch (FsException e) {
      return e;
    }
  }

  private void read(Slice part, int origin, MemorySegment into) throws FsException {
    blocks.read(
        block(part),
        part.offset() % blocks.blockSizeBytes(),
        into.asSlice(part.position() - origin, part.length()));
  }

  private Block block(Slice part) {
    return Block.at(part.id(), part.sizeBytes(), part.offset(), blocks.blockSizeBytes());
  }

  /**
   * Starts on the blocks of the pieces, and returns the position up to which the read buffer had
   * room.
   */
  int prefetch(List<Slice> pieces) {
    for (Slice piece : pieces) {
      for (Slice part :
          piece.isHole() ? List.<Slice>of() : Slices.byBlock(piece, blocks.blockSizeBytes())) {
        if (!blocks.prefetch(block(part))) {
          return part.position();
        }
      }
    }
    return pieces.isEmpty() ? 0 : pieces.getLast().end();
  }

  @Override
  public void close() {
    helpers.close();
  }
}
