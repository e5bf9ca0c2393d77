package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Slice;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

abstract class TreeRules extends MetadataFixture {
  private Node copy(Caller caller, long source, String name, boolean preserve) throws FsException {
    return meta.trees().copy(caller, source, TOP, name(name), preserve, 027, _ -> {});
  }

  @Test
  void aCloneHasEverythingAndOutlivesItsSource() throws FsException {
    long source = directory(TOP, "source");
    long file = create(ALICE, directory(source, "inner"), "f", NewNode.file(0640, 0)).inode();
    Slice slice = write(file, Slice.CHUNK_BYTES, 10);
    link(file, source, "hard");
    meta.xattrs().set(ROOT, file, name("user.a"), name("b"), 0);
    create(ROOT, source, "soft", NewNode.symlink(name("inner/f")));
    create(ROOT, source, "pipe", new NewNode(FileType.FIFO, 0600, 0, 0, Bytes.EMPTY));
    Attr original = attr(file);

    long copy = copy(ROOT, source, "copy", true).inode();
    refuses(Errno.EEXIST, () -> copy(ROOT, source, "copy", true));
    meta.trees().remove(ROOT, TOP, name("source"), false, _ -> {});

    assertThat(names(copy)).containsExactly("hard", "inner", "pipe", "soft");
    long copied = at("copy/inner/f");
    assertThat(attr(copied)).isEqualTo(original.edit().nlink(1).parent(at("copy/inner")).build());
    assertThat(visible(copied, 1)).containsExactly(slice);
    assertThat(other.xattrs().get(ROOT, copied, name("user.a"))).isEqualTo(name("b"));
    assertThat(other.namespace().readlink(at("copy/soft"))).isEqualTo(name("inner/f"));
  }

  @Test
  void aUsersCloneIsTheirsAndHoldsOnlyWhatTheyMayRead() throws FsException {
    long source = directory(TOP, "source");
    long program = create(ROOT, source, "program", NewNode.file(04755, 0)).inode();
    Attr kept = copy(BOB, program, "kept", true).attr();
    Attr fresh = copy(BOB, program, "fresh", false).attr();
    assertThat(List.of(kept.uid(), kept.mode(), fresh.uid(), fresh.mode()))
        .containsExactly(2000, 0755, 2000, 0750);
    create(ROOT, source, "secret", NewNode.file(0600, 0));
    refuses(Errno.EACCES, () -> copy(BOB, source, "copy", false));
    assertThat(names(TOP)).containsExactly("fresh", "kept", "source");
  }

  @Test
  void aCloneIntoItsOwnSourceEnds() throws FsException {
    file(directory(TOP, "d"), "f");
    assertThat(names(copy(ROOT, TOP, "copy", true).inode())).containsExactly("d");
  }

  @Test
  void aCloneThatPassesAQuotaLeavesNothing() throws FsException {
    long source = directory(TOP, "source");
    file(directory(source, "a"), "f");
    file(directory(source, "b"), "f");
    long target = directory(TOP, "target");
    meta.quotas().set(QuotaId.directory(target), new Limits(0, 3));
    refuses(
        Errno.EDQUOT,
        () -> meta.trees().copy(ROOT, source, target, name("copy"), true, 0, _ -> {}));
    assertThat(members(new Group.DetachedNodes())).isEmpty();
  }

  @Test
  void aCloneWhoseClientDiedIsCleanedUp() throws FsException {
    long source = directory(TOP, "source");
    write(file(source, "f"), 0, 10);
    var steps = new AtomicInteger();
    assertThatThrownBy(() ->
            meta.trees()
                .copy(
                    ROOT,
                    source,
                    TOP,
                    name("copy"),
                    true,
                    0,
                    _ -> {
                      if (steps.incrementAndGet() == 2) {
                        throw new OutOfMemoryError();
                      }
                    }))
        .isInstanceOf(OutOfMemoryError.class);
    assertThat(members(new Group.DetachedNodes())).hasSize(1);
    other.cleanup().unfinishedClones(Instant.now());
    assertThat(members(new Group.DetachedNodes())).isEmpty();
  }

  @Test
  void aCloneKeepsNamesWhoseFilesAreReplacedMeanwhile() throws FsException {
    long source = directory(TOP, "source");
    int files = 300;
    // Redis gives a small hash of short fields in one page.
    String prefix = "f".repeat(80);
    for (int i = 0; i < files; i++) {
      file(source, prefix + i);
    }
    long spare = file(TOP, "spare");
    // With a limit, the second page is listed before the first reports, and copied after that.
    meta.quotas().set(QuotaId.directory(source), new Limits(1L << 40, -1));
    var reports = new AtomicLong();

    Node copy =
        meta.trees()
            .copy(
                ROOT,
                source,
                TOP,
                name("copy"),
                true,
                0,
                _ -> {
                  if (reports.incrementAndGet() == 2) {
                    assertThatCode(
                            () -> {
                              for (int i = 0; i < files; i++) {
                                link(spare, TOP, "new");
                                rename(TOP, "new", source, prefix + i, 0);
                              }
                            })
                        .doesNotThrowAnyException();
                  }
                });

    assertThat(meta.trees().usageBelow(copy.inode()).inodes()).isEqualTo(files);
  }

  @Test
  void filesOfManyChunksAreClonedOverSeveralCommits() throws FsException {
    long source = directory(TOP, "source");
    List<Integer> lastChunks = List.of(300, 301, 302, 600, 601, 0);
    for (int last : lastChunks) {
      write(file(source, "f" + last), (long) last * Slice.CHUNK_BYTES, 10);
    }

    copy(ROOT, source, "copy", true);
    copy(ROOT, meta.trees().resolve(ROOT, "source/f600").inode(), "single", true);

    for (int last : lastChunks) {
      assertThat(chunkOf("copy/f" + last, last))
          .isNotNull()
          .isEqualTo(chunkOf("source/f" + last, last));
    }
    assertThat(chunkOf("single", 600)).isEqualTo(chunkOf("source/f600", 600));
  }

  private @Nullable List<Slice> chunkOf(String path, int index) throws FsException {
    return engine.get(new Key.Chunk(meta.trees().resolve(ROOT, path).inode(), index));
  }

  @Test
  void aWideTreeIsClonedAndRemovedInBatches() throws FsException {
    long source = directory(TOP, "source");
    long file = file(source, "f");
    write(file, 0, 10);
    for (int i = 0; i < 210; i++) {
      link(file, source, "link" + i);
    }
    directory(directory(source, "a"), "b");
    var done = new AtomicLong();
    assertThat(meta.trees().usageBelow(copy(ROOT, source, "copy", true).inode()).inodes())
        .isEqualTo(213);
    other.trees().remove(ROOT, TOP, name("source"), false, done::addAndGet);
    meta.trees().remove(ROOT, TOP, name("copy"), false, done::addAndGet);
    drain();
    assertThat(done).hasValue(2 * 214);
    assertThat(removed).hasSize(1);
  }

  @Test
  void whoeverMayNotRemoveATreeDoesNotEmptyIt() throws FsException {
    long guarded = create(ROOT, TOP, "guarded", NewNode.directory(0755, 0)).inode();
    long open = directory(guarded, "open");
    file(open, "f");
    refuses(Errno.EACCES, () -> meta.trees().remove(BOB, guarded, name("open"), false, _ -> {}));
    assertThat(names(open)).containsExactly("f");
  }
}
