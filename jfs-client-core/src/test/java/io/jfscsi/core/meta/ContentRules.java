package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

abstract class ContentRules extends MetadataFixture {
  private static final long CHUNK = Slice.CHUNK_BYTES;

  private long file;

  @BeforeEach
  void createFile() throws FsException {
    file = file(TOP, "f");
  }

  private Slice newSlice(int length) throws FsException {
    return new Slice(0, meta.contents().newSliceId(), length, 0, length);
  }

  @Test
  void writersOnTwoClientsNeverShortenAFileOrRepeatItsMtime() throws FsException {
    Slice far = write(other, file, 100, 50);
    Time mtime = attr(file).mtime();
    Slice near = newSlice(10);
    Contents.Committed committed =
        meta.contents().commit(ROOT, file, List.of(new Contents.Placed(0, near)), mtime);
    assertThat(committed.chunkLengths()).isEqualTo(Map.of(0, 2));
    assertThat(committed.attr().length()).isEqualTo(150);
    assertThat(committed.attr().mtime()).isNotEqualTo(mtime);
    assertThat(other.contents().open(file).firstChunk()).containsExactly(far, near);
  }

  @Test
  void whatTruncationCutOffReadsAsZerosAndIsFreed() throws FsException {
    Slice kept = write(file, 0, 100);
    Slice cut = write(other, file, 3 * CHUNK, 100);
    set(file, new AttrChange().length(40));
    set(file, new AttrChange().length(4 * CHUNK));
    drain();
    assertThat(visible(file, 0))
        .filteredOn(slice -> !slice.isHole())
        .containsExactly(kept.between(0, 40));
    assertThat(visible(file, 3)).isEmpty();
    assertThat(removed).containsExactly(cut.stored());
    refuses(Errno.EFBIG, () -> set(file, new AttrChange().length(Slice.FILE_LIMIT_BYTES)));
    refuses(Errno.EISDIR, () -> set(TOP, new AttrChange().length(0)));
  }

  @Test
  void aHugeSparseFileShrinksAndGoesWithoutAStepForEachChunk() throws FsException {
    Slice last = write(file, Slice.FILE_LIMIT_BYTES - 2, 1);
    Slice middle = write(file, 1L << 50, 1);
    set(file, new AttrChange().length(1L << 51));
    unlink(TOP, "f");
    drain();
    assertThat(removed).containsExactlyInAnyOrder(last.stored(), middle.stored());
  }

  @Test
  void aFileOfMoreChunksThanOneCommitFreesShrinksInSteps() throws FsException {
    var records = new ArrayList<Contents.Placed>();
    for (int index = 0; index < Chunks.BATCH + 10; index++) {
      records.add(new Contents.Placed(index, newSlice(1)));
    }
    meta.contents().commit(ROOT, file, records, Time.now());
    assertThat(set(file, new AttrChange().length(1)).length()).isOne();
    drain();
    assertThat(removed).hasSize(records.size() - 1);
  }

  @Test
  void fallocateExtendsPunchesAndZeroes() throws FsException {
    Slice slice = write(file, 0, 100);
    assertThat(meta.contents().fallocate(ROOT, file, Contents.KEEP_SIZE, 0, 500).length())
        .isEqualTo(100);
    assertThat(
            meta.contents()
                .fallocate(ROOT, file, Contents.PUNCH_HOLE | Contents.KEEP_SIZE, 10, 10)
                .length())
        .isEqualTo(100);
    assertThat(meta.contents().fallocate(ROOT, file, Contents.ZERO_RANGE, 90, 20).length())
        .isEqualTo(110);
    assertThat(meta.contents().fallocate(ROOT, file, 0, CHUNK, 1).length()).isEqualTo(CHUNK + 1);
    assertThat(visible(file, 0))
        .containsExactly(
            slice.between(0, 10), Slice.hole(10, 10), slice.between(20, 90), Slice.hole(90, 10));
    refuses(Errno.ENOTSUP, () -> meta.contents().fallocate(ROOT, file, Contents.PUNCH_HOLE, 0, 1));
  }

  @Test
  void aCopiedRangeSharesSlicesAcrossChunkBorders() throws FsException {
    Slice slice = write(file, 10, 100);
    long copy = file(TOP, "copy");
    assertThat(other.contents().copyRange(ROOT, file, 0, copy, CHUNK - 50, 1000).count())
        .isEqualTo(110);
    unlink(TOP, "f");
    drain();
    assertThat(visible(copy, 0).getLast())
        .isEqualTo(slice.between(10, 50).movedTo((int) CHUNK - 40));
    assertThat(visible(copy, 1)).containsExactly(slice.between(50, 110).movedTo(0));
    assertThat(removed).isEmpty();
    unlink(TOP, "copy");
    drain();
    assertThat(removed).containsExactly(slice.stored());
  }

  @Test
  void aCopyNeverNamesSlicesThatAnotherClientCompactedAway() throws FsException {
    List<Slice> old = List.of(write(file, 0, 10), write(file, 10, 10));
    meta.contents().open(file);
    Slice merged = newSlice(20);
    other.contents().replace(file, 0, old, 0, List.of(merged));
    long copy = file(TOP, "copy");
    meta.contents().copyRange(ROOT, file, 0, copy, 0, 20);
    assertThat(visible(copy, 0)).containsExactly(merged);
  }

  @Test
  void compactionKeepsLaterWritesAndItsLoserIsDeleted() throws FsException {
    List<Slice> read = List.of(write(file, 0, 50), write(file, 0, 10), write(file, 10, 10));
    Slice later = write(other, file, 5, 1);
    Attr before = attr(file);
    Slice winner = newSlice(20);
    Slice loser = newSlice(20);
    assertThat(meta.contents().replace(file, 0, read, 1, List.of(winner))).isTrue();
    assertThat(other.contents().replace(file, 0, read, 1, List.of(loser))).isFalse();
    drain();
    assertThat(other.contents().chunk(file, 0))
        .isEqualTo(new Contents.ChunkView(before, List.of(read.getFirst(), winner, later)));
    assertThat(removed)
        .containsExactlyInAnyOrder(read.get(1).stored(), read.get(2).stored(), loser.stored());
  }

  @Test
  void anUnlinkedFileLivesUntilItsLastHandleCloses() throws FsException {
    meta.contents().retain(file);
    meta.contents().retain(file);
    unlink(TOP, "f");
    Slice slice = write(file, 0, 9000);
    meta.contents().release(file);
    assertThat(attr(file).nlink()).isZero();
    meta.contents().release(file);
    drain();
    assertThat(removed).containsExactly(slice.stored());
    refuses(Errno.ESTALE, () -> write(file, 0, 1));
  }

  @Test
  void anUnnamedFileCanBeGivenAName() throws FsException {
    long kept = meta.namespace().createUnnamed(ROOT, TOP, NewNode.file(0600, 0)).inode();
    long dropped = meta.namespace().createUnnamed(ROOT, TOP, NewNode.file(0600, 0)).inode();
    write(kept, 0, 5000);
    refuses(Errno.ESTALE, () -> other.namespace().link(ROOT, kept, TOP, name("stolen")));
    link(kept, TOP, "named");
    meta.contents().release(kept);
    meta.contents().release(dropped);
    assertThat(attr(at("named")).length()).isEqualTo(5000);
    refuses(Errno.ESTALE, () -> attr(dropped));
  }

  @Test
  void whatAClientWithNoStoreDeletesIsFreedByAnother() throws FsException {
    Slice slice = write(file, 0, 10);
    try (Metadata storeless = Metadata.open(engine, Metadata.loadSetting(engine), TOOL, null)) {
      storeless.namespace().unlink(ROOT, TOP, name("f"));
    }
    other.cleanup().deletedFiles(Instant.now().minusSeconds(60));
    assertThat(members(new Group.DeletedFiles())).hasSize(1);
    other.cleanup().deletedFiles(Instant.now());
    drain();
    assertThat(removed).containsExactly(slice.stored());
  }
}
