package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.meta.record.Usage;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

abstract class NamespaceRules extends MetadataFixture {
  @Test
  void aNewInodeIsItsCreatorsAndTouchesItsDirectory() throws FsException {
    Node node = create(ALICE, TOP, "f", NewNode.file(0666, 022));
    Time now = node.attr().ctime();
    assertThat(attr(at("f")))
        .isEqualTo(
            new Attr(0, FileType.FILE, 0644, 1000, 100, now, now, now, 1, 0, 0, TOP, 0, 0, 0));
    assertThat(List.of(attr(TOP).mtime(), attr(TOP).ctime())).containsOnly(now);
    assertThat(
            attr(create(
                        ROOT,
                        TOP,
                        "d",
                        new NewNode(FileType.BLOCK_DEVICE, 0600, 0, -7, Bytes.EMPTY))
                    .inode())
                .rdev())
        .isEqualTo(-7);
  }

  @Test
  void namesAndTargetsAreBytesOfBoundedLength() throws FsException {
    Bytes odd = Bytes.wrap(new byte[] {(byte) 0xC3, '\n', '*'});
    long link = meta.namespace().create(ROOT, TOP, odd, NewNode.symlink(odd)).inode();
    assertThat(other.namespace().lookup(ROOT, TOP, odd).attr().length()).isEqualTo(3);
    assertThat(other.namespace().readlink(link)).isEqualTo(odd);
    long file = file(TOP, "n".repeat(255));
    refuses(Errno.EINVAL, () -> other.namespace().readlink(file));
    refuses(Errno.ENAMETOOLONG, () -> file(TOP, "n".repeat(256)));
    refuses(
        Errno.ENAMETOOLONG, () -> create(ROOT, TOP, "s", NewNode.symlink(name("t".repeat(4097)))));
    for (String bad : List.of("", ".", "..", "a/b", "a\0")) {
      refuses(Errno.EINVAL, () -> file(TOP, bad));
    }
    refuses(Errno.EPERM, () -> file(TOP, ".trash"));
  }

  @Test
  void removalMindsTheKindAndTheEntries() throws FsException {
    long directory = directory(TOP, "d");
    long file = file(directory, "f");
    refuses(Errno.EEXIST, () -> file(TOP, "d"));
    refuses(Errno.ENOTDIR, () -> file(file, "x"));
    refuses(Errno.ENOTEMPTY, () -> rmdir(TOP, "d"));
    refuses(Errno.EISDIR, () -> unlink(TOP, "d"));
    refuses(Errno.ENOTDIR, () -> rmdir(directory, "f"));
    unlink(directory, "f");
    refuses(Errno.ENOENT, () -> unlink(directory, "f"));
    rmdir(TOP, "d");
    refuses(Errno.ESTALE, () -> file(directory, "late"));
    refuses(Errno.ESTALE, () -> attr(file));
  }

  @Test
  void aFileLivesUntilItsLastNameGoes() throws FsException {
    long directory = directory(TOP, "d");
    long file = file(TOP, "a");
    link(file, directory, "b");
    link(file, directory, "c");
    Slice slice = write(file, 0, 5000);
    assertThat(engine.members(new Group.Parents(file)).keySet())
        .extracting(Key.Links::parent)
        .containsExactlyInAnyOrder(TOP, directory);
    refuses(Errno.EEXIST, () -> link(file, TOP, "a"));
    refuses(Errno.EPERM, () -> link(directory, TOP, "e"));
    unlink(TOP, "a");
    unlink(directory, "b");
    assertThat(attr(file).nlink()).isOne();
    unlink(directory, "c");
    drain();
    assertThat(removed).containsExactly(slice.stored());
  }

  @Test
  void renameReplacesOnlyItsOwnKind() throws FsException {
    long file = file(TOP, "a");
    long victim = file(TOP, "b");
    long full = directory(TOP, "full");
    directory(full, "empty");
    long moved = directory(TOP, "moved");
    refuses(Errno.EEXIST, () -> rename(TOP, "a", TOP, "b", Namespace.NO_REPLACE));
    refuses(Errno.EISDIR, () -> rename(TOP, "a", TOP, "full", 0));
    refuses(Errno.ENOTDIR, () -> rename(TOP, "full", TOP, "a", 0));
    refuses(Errno.ENOTEMPTY, () -> rename(TOP, "moved", TOP, "full", 0));
    refuses(Errno.ENOENT, () -> rename(TOP, "none", TOP, "a", 0));
    refuses(Errno.EINVAL, () -> rename(TOP, "a", TOP, "c", 4));
    rename(TOP, "a", TOP, "b", 0);
    rename(TOP, "moved", full, "empty", 0);
    assertThat(List.of(at("a"), at("b"), at("full/empty"))).containsExactly(0L, file, moved);
    refuses(Errno.ESTALE, () -> attr(victim));
  }

  @Test
  void renamingOntoAnotherNameOfTheSameFileChangesNothing() throws FsException {
    link(file(TOP, "a"), TOP, "b");
    rename(TOP, "a", TOP, "b", 0);
    assertThat(names(TOP)).containsExactly("a", "b");
  }

  @Test
  void exchangeSwapsAFileAndADirectory() throws FsException {
    long parent = directory(TOP, "p");
    long file = file(parent, "f");
    long directory = directory(TOP, "d");
    refuses(Errno.ENOENT, () -> rename(TOP, "d", parent, "none", Namespace.EXCHANGE));
    refuses(Errno.EINVAL, () -> rename(parent, "f", TOP, "p", Namespace.EXCHANGE));
    rename(TOP, "d", parent, "f", Namespace.EXCHANGE);
    assertThat(List.of(at("d"), at("p/f"))).containsExactly(file, directory);
    assertThat(other.namespace().lookup(ROOT, directory, name("..")).inode()).isEqualTo(parent);
  }

  @Test
  void twoClientsCannotMoveDirectoriesIntoALoop() throws FsException {
    long first = directory(TOP, "first");
    long deep = directory(directory(directory(TOP, "second"), "x"), "y");
    long inner = directory(first, "inner");
    other.namespace().rename(ROOT, TOP, name("second"), inner, name("second"), 0);
    refuses(Errno.EINVAL, () -> rename(TOP, "first", deep, "first", 0));
  }

  @Test
  void noAnswerRestsOnAStaleCache() throws FsException {
    file(TOP, "a");
    other.namespace().unlink(ROOT, TOP, name("a"));
    long again = file(TOP, "a");
    other.namespace().rename(ROOT, TOP, name("a"), TOP, name("b"), 0);
    refuses(Errno.ENOENT, () -> unlink(TOP, "a"));
    refuses(Errno.EEXIST, () -> file(TOP, "b"));
    other.namespace().link(ROOT, again, TOP, name("a"));
    unlink(TOP, "a");
    assertThat(attr(again).nlink()).isOne();
  }

  @Test
  void aDirectoryThatWasEmptiedMeanwhileCanBeRemoved() throws FsException {
    long directory = directory(TOP, "d");
    file(directory, "f");
    refuses(Errno.ENOTEMPTY, () -> rmdir(TOP, "d"));
    other.namespace().unlink(ROOT, directory, name("f"));
    rmdir(TOP, "d");
    assertThat(names(TOP)).isEmpty();
  }

  @Test
  void openReportsOnceThatTheNameLeadsElsewhere() throws FsException {
    long file = file(TOP, "a");
    assertThat(meta.contents().open(file).moved()).isFalse();
    other.namespace().rename(ROOT, TOP, name("a"), TOP, name("b"), 0);
    assertThat(meta.contents().open(file).moved()).isTrue();
    assertThat(meta.contents().open(file).moved()).isFalse();
  }

  @Test
  void anEntryWhoseInodeIsLostCanBeRemoved() throws FsException {
    long file = file(TOP, "a");
    engine.commit(
        Commit.of(
            new Write.Put<>(new Key.Edge(TOP, name("lost")), new Entry(FileType.FILE, file + 9999)),
            new Write.AddUsage(new Key.DirStat(TOP), new Usage(0, 4096, 1))));
    assertThat(at("lost")).isEqualTo(file + 9999);
    unlink(TOP, "lost");
    assertThat(names(TOP)).containsExactly("a");
  }

  @Test
  void eachNameHasOneWinnerAmongRacingCreators() throws Exception {
    var wins = new AtomicInteger();
    together(
        Stream.of(meta, meta, other, other)
            .<Jobs.Job>map(client ->
                () -> {
                  for (int i = 0; i < 40; i++) {
                    try {
                      client
                          .namespace()
                          .create(ROOT, TOP, name("d" + i), NewNode.directory(0755, 0));
                      wins.incrementAndGet();
                    } catch (FsException e) {
                      assertThat(e.errno()).isEqualTo(Errno.EEXIST);
                    }
                  }
                })
            .toList());
    assertThat(names(TOP)).hasSize(40).hasSize(wins.get());
  }

  @Test
  void aSubdirectoryClientSeesNothingAboveItsRoot() throws FsException {
    file(TOP, "outside");
    Metadata inner = client(engine, TOOL.withSubdir("/a//b/"));
    long file = inner.namespace().create(ROOT, TOP, name("f"), NewNode.file(0644, 0)).inode();
    assertThat(at("a/b/f")).isEqualTo(file);
    assertThat(inner.namespace().lookup(ROOT, TOP, name("..")).inode()).isEqualTo(TOP);

    refuses(Errno.EINVAL, () -> client(engine, TOOL.withSubdir("a/../..")));
    refuses(Errno.ENOTDIR, () -> client(engine, TOOL.withSubdir("outside")));
  }
}
