package io.jfscsi.core.block;

import static io.jfscsi.core.testing.Samples.assertReads;
import static io.jfscsi.core.testing.Samples.upload;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.testing.Samples;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WritebackTest extends BlockFixture {
  private static final Block BLOCK = new Block(1, 0, 100_000);
  private static final Duration LONG = Duration.ofHours(1);

  private BlockStore staging(Duration delay) throws FsException {
    return open(cached(4 * MIB).with(WritebackOptions.delayedBy(delay)));
  }

  @Test
  void acknowledgesWhileTheStoreIsDownAndUploadsLater() throws Exception {
    BlockStore blocks = staging(Duration.ZERO);
    watched.down = true;
    upload(blocks, BLOCK);
    assertReads(blocks, BLOCK, 10, 100);
    await().until(() -> watched.requests.get() > 0);
    assertThat(blocks.drain(Duration.ofMillis(50))).isFalse();
    watched.down = false;
    await().atMost(Duration.ofMinutes(1)).until(() -> blocks.stagedBlocks() == 0);
    assertThat(object(BLOCK)).hasBinaryContent(Samples.bytesOf(BLOCK));
    assertThat(blocks.isCached(BLOCK)).isTrue();
  }

  @Test
  void theNextStartUploadsWhatWasLeftToItsTier() throws Exception {
    BlockStore first = staging(LONG);
    first.upload(BLOCK, Samples.offHeap(Samples.bytesOf(BLOCK)), 3);
    first.close();
    assertThat(folder.resolve("cache/" + setting.uuid() + "/rawstaging/" + BLOCK.key(false)))
        .exists();
    assertThat(object(BLOCK)).doesNotExist();
    BlockStore second = open(cached(4 * MIB));
    await().until(() -> second.stagedBlocks() == 0);
    assertThat(watched.tiers).containsEntry(BLOCK.key(false), 3);
    assertThat(object(BLOCK)).hasBinaryContent(Samples.bytesOf(BLOCK));
  }

  @Test
  void readsWhatAnotherProcessStagedAfterThisOneBegan() throws Exception {
    BlockStore successor = staging(LONG);
    BlockStore predecessor = staging(LONG);
    upload(predecessor, BLOCK);
    assertReads(successor, BLOCK);
    assertThat(successor.drain(LONG) && predecessor.drain(LONG)).isTrue();
    assertReads(predecessor, BLOCK);
  }

  @Test
  void aFullCacheNeverEvictsStagedBlocks() throws Exception {
    List<Block> others = stored(8);
    BlockStore blocks = staging(LONG);
    upload(blocks, BLOCK);
    for (Block other : others) {
      blocks.warm(other);
    }
    blocks.evict(BLOCK);
    assertThat(blocks.drain(LONG)).isTrue();
    assertThat(object(BLOCK)).hasBinaryContent(Samples.bytesOf(BLOCK));
  }

  @Test
  void uploadsDirectlyWhenStagingIsFull() throws Exception {
    BlockStore blocks = staging(LONG);
    List<Block> slice = Block.ofSlice(1, 5 * MIB, MIB);
    for (Block block : slice) {
      upload(blocks, block);
    }
    assertThat(slice.stream().map(block -> Files.exists(object(block))))
        .containsExactly(false, false, false, true, true);
  }

  @Test
  void stagesOnlyBlocksBelowTheThreshold() throws Exception {
    BlockStore blocks =
        open(cached(4 * MIB).with(new WritebackOptions(true, 100_000, LONG, 0, 0, 0)));
    upload(blocks, BLOCK);
    upload(blocks, new Block(2, 0, 99_999));
    assertThat(watched.tiers).containsOnlyKeys(BLOCK.key(false));
  }

  @ParameterizedTest
  @CsvSource({"21,1", "22,0", "5,0", "6,1"})
  void uploadsOnlyInItsHours(int hour, int left) throws Exception {
    clock = Clock.fixed(Instant.EPOCH.plus(Duration.ofHours(hour)), ZoneOffset.UTC);
    BlockStore blocks =
        open(cached(4 * MIB).with(new WritebackOptions(true, 0, Duration.ZERO, 22, 6, 0)));
    upload(blocks, BLOCK);
    await()
        .pollInterval(Duration.ofMillis(20))
        .during(Duration.ofMillis(150))
        .until(() -> blocks.stagedBlocks() == left);
    assertThat(blocks.drain(LONG)).isTrue();
  }

  @Test
  void aBlockDeletedBeforeOrDuringItsUploadLeavesNoObject() throws Exception {
    BlockStore delayed = staging(LONG);
    upload(delayed, BLOCK);
    delayed.deleteSlice(1, BLOCK.sizeBytes());
    assertThat(delayed.drain(LONG)).isTrue();
    assertThat(watched.requests).hasValue(0);

    BlockStore prompt = staging(Duration.ZERO);
    watched.hold();
    upload(prompt, BLOCK);
    await().until(() -> watched.requests.get() == 1);
    prompt.deleteSlice(1, BLOCK.sizeBytes());
    watched.release();
    assertThat(prompt.drain(LONG)).isTrue();
    assertThat(object(BLOCK)).doesNotExist();
  }

  @Test
  void aDamagedStagedBlockIsNeitherServedNorUploaded() throws Exception {
    BlockStore blocks = staging(LONG);
    upload(blocks, BLOCK);
    Files.write(
        folder.resolve("cache/" + setting.uuid() + "/rawstaging/" + BLOCK.key(false)),
        new byte[10],
        StandardOpenOption.WRITE);
    Samples.assertFails(Errno.EIO, "checksum", () -> assertReads(blocks, BLOCK));
    assertThat(blocks.drain(Duration.ofMillis(200))).isFalse();
    assertThat(object(BLOCK)).doesNotExist();
  }
}
