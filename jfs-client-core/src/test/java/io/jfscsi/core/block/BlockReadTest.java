package io.jfscsi.core.block;

import static io.jfscsi.core.testing.Samples.assertFails;
import static io.jfscsi.core.testing.Samples.assertReads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.group.GroupOptions;
import io.jfscsi.core.testing.Samples;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class BlockReadTest extends BlockFixture {
  @Test
  void fetchesABlockOnceForAllItsReaders() throws Exception {
    Block block = stored(1).getFirst();
    BlockStore blocks = open(BlockOptions.defaults());
    watched.hold();
    assertThat(blocks.prefetch(block)).isTrue();
    Samples.inParallel(
        8,
        thread -> {
          if (thread == 7) {
            watched.release();
          }
          assertReads(blocks, block, thread * 1000, 4096);
        });
    assertThat(watched.requests).hasValue(1);
  }

  @Test
  void aRandomReaderWithNoCacheFetchesOnlyWhatItReads() throws Exception {
    Block block = stored(1).getFirst();
    BlockStore blocks = open(BlockOptions.defaults());
    for (int i = 0; i < 20; i++) {
      assertReads(blocks, block, i * 50_000, 4096);
    }
    assertThat(watched.fetchedBytes).hasValue(20 * 4096);
  }

  @Test
  void cachesABlockOnlyAfterSeveralOfItsPartsWereRead() throws Exception {
    Block block = stored(1).getFirst();
    BlockStore blocks = open(cached(8 * MIB));
    for (int i = 1; i <= 6; i++) {
      assertThat(watched.fetchedBytes).hasValue((i - 1) * 4096L);
      assertReads(blocks, block, i * 50_000, 4096);
    }
    await().until(() -> blocks.isCached(block));
    watched.down = true;
    assertReads(blocks, block);
  }

  @Test
  void prefetchingStopsAtTheBufferSizeAndGoesOnAsBlocksAreRead() throws Exception {
    List<Block> all = stored(4);
    BlockStore blocks = open(BlockOptions.defaults().withReadBuffer(2 * MIB));
    watched.hold();
    assertThat(all.stream().map(blocks::prefetch)).containsExactly(true, true, false, false);
    watched.release();
    assertReads(blocks, all.get(0));
    assertThat(blocks.prefetch(all.get(2))).isTrue();
  }

  @Test
  void manyReadersShareASmallBuffer() throws Exception {
    List<Block> all = stored(8);
    BlockStore blocks = open(cached(3 * MIB).withReadBuffer(MIB));
    Samples.inParallel(
        6,
        thread -> {
          var random = new SplittableRandom(thread);
          for (int i = 0; i < 20; i++) {
            blocks.prefetch(all.get(random.nextInt(8)));
            blocks.evict(all.get(random.nextInt(8)));
            assertReads(
                blocks,
                all.get(random.nextInt(8)),
                random.nextInt(1000),
                random.nextInt(MIB - 1000));
          }
        });
  }

  @Test
  void doesNotRememberAFailure() throws Exception {
    Block block = stored(1).getFirst();
    BlockStore blocks = open(cached(8 * MIB));
    watched.down = true;
    assertFails(Errno.EIO, "down", () -> assertReads(blocks, block));
    watched.down = false;
    assertReads(blocks, block);
  }

  @Test
  void anInterruptFailsOnlyItsOwnReader() throws Exception {
    Block block = stored(1).getFirst();
    BlockStore blocks = open(BlockOptions.defaults());
    watched.hold();
    var first = new FutureTask<>(() -> Samples.read(blocks, block, 0, MIB));
    var second = new FutureTask<>(() -> Samples.read(blocks, block, 0, MIB));
    Thread loader = Thread.ofPlatform().start(first);
    await().until(() -> watched.requests.get() == 1);
    Thread waiter = Thread.ofPlatform().start(second);
    await().until(() -> waiter.getState() == Thread.State.WAITING);
    loader.interrupt();
    assertThatThrownBy(first::get).hasMessageContaining("interrupted");
    watched.release();
    assertThat(second.get()).isEqualTo(Samples.bytesOf(block));
  }

  @Test
  void cachesShortBlocksAsTheyAreWrittenAndFullOnesWhenWarmed() throws Exception {
    BlockStore blocks = open(cached(8 * MIB));
    List<Block> slice = Block.ofSlice(1, MIB + 10, MIB);
    for (Block block : slice) {
      Samples.upload(blocks, block);
    }
    assertThat(slice.stream().map(blocks::isCached)).containsExactly(false, true);
    blocks.warm(slice.getFirst());
    assertThat(slice).allMatch(blocks::isCached);
  }

  @Test
  void warmingSaysWhenItCannotKeepABlock() throws Exception {
    Block block = stored(1).getFirst();
    assertFails(Errno.ENOTSUP, "no cache", () -> open(BlockOptions.defaults()).warm(block));
    assertFails(Errno.ENOSPC, "no room", () -> open(cached(MIB / 2)).warm(block));
  }

  @Test
  void partialOnlyLeavesOutBlocksThatAreReadWhole() throws Exception {
    Block block = stored(1).getFirst();
    BlockStore blocks =
        open(
            new BlockOptions(
                8 * MIB,
                true,
                true,
                false,
                true,
                cached(8 * MIB).cache(),
                WritebackOptions.off(),
                GroupOptions.none()));
    assertReads(blocks, block);
    assertThat(blocks.isCached(block)).isFalse();
  }

  @Test
  void deletingASliceRemovesItsObjectsAndCopies() throws Exception {
    List<Block> slice = stored(2);
    BlockStore blocks = open(cached(8 * MIB));
    blocks.warm(slice.getFirst());
    blocks.deleteSlice(7, 2 * MIB);
    assertThat(slice)
        .allSatisfy(
            block -> assertFails(Errno.ENOENT, block.toString(), () -> assertReads(blocks, block)));
  }

  @Test
  void aBlockThatIsWrittenAgainReplacesItsCachedCopy() throws Exception {
    Block block = stored(1).getFirst();
    BlockStore blocks = open(cached(8 * MIB));
    blocks.warm(block);
    blocks.upload(block, Samples.offHeap(new byte[MIB]), 0);
    assertThat(Samples.read(blocks, block, 0, 100)).containsOnly(0);
  }
}
