package io.jfscsi.core.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** What keeps a command within the mount's memory. */
class ControlLimitsTest extends ControlFixture {
  @Test
  void refusesTooManyAndTooLongPaths() throws FsException {
    assertThat(errno(USER, warm(Request.Action.CHECK, "\n".repeat(4 << 20))))
        .isEqualTo(Errno.EINVAL.number());
    assertThat(errno(USER, warm(Request.Action.CHECK, "a/".repeat(3000))))
        .isEqualTo(Errno.ENAMETOOLONG.number());
  }

  @Test
  void aWideTreeIsWalkedInPartsAndFoldedExactly() throws FsException {
    int width = 4500;
    for (int i = 0; i < width; i++) {
      directory("d" + i + (i % 1000 == 0 ? "/sub" : ""), 0755);
    }
    directory("d4000/sub/sub", 0755);
    int[] waiting = {1, 0};
    new TreeWalk<>(
            volume,
            new Job(USER, new Room(64 << 20)),
            new TreeWalk.Visitor<Bytes>() {
              @Override
              public Bytes visit(Bytes directory, Bytes name, Node entry) {
                waiting[1] = Math.max(waiting[1], ++waiting[0]);
                return name;
              }

              @Override
              public void listed(Bytes directory) {
                waiting[0]--;
              }
            })
        .below(volume.meta().trees().resolve(USER, ""), Bytes.EMPTY);
    assertThat(waiting[0]).isZero();
    assertThat(waiting[1]).isLessThan(width);
    for (boolean strict : List.of(false, true)) {
      Replies.Tree tree =
          ask(USER, new Request.Summarize(Inodes.ROOT, 2, 2, strict), Replies.Summary.class).tree();
      assertThat(tree.dirs()).isEqualTo(width + 7);
      assertThat(
              Replies.orEmpty(tree.children()).stream()
                  .map(line -> line.path() + " " + line.dirs()))
          .containsExactly("d4000 3", "d0 2", "... " + (width + 1));
    }
  }

  /** A directory that holds itself under 3,000 names is as deep and wide a tree as one likes. */
  @Test
  void aDeepAndWideTreeKeepsFewDirectoriesWaiting() throws FsException {
    long loop = directory("loop", 0755);
    List<Write> names = new ArrayList<>(List.of(new Write.Delete(new Key.DirStat(loop))));
    for (int i = 0; i < 3000; i++) {
      names.add(
          new Write.Put<>(
              new Key.Edge(loop, Bytes.of("d" + i)), new Entry(FileType.DIRECTORY, loop)));
    }
    volume.engine().commit(new Commit(List.of(), names, null));
    var met = new AtomicInteger();
    var walk =
        new TreeWalk<Integer>(
            volume,
            new Job(USER, new Room(64 << 20)),
            (depth, _, _) -> {
              met.incrementAndGet();
              if (depth == 300) {
                throw new FsException(Errno.ELOOP, "deep enough");
              }
              return depth + 1;
            });

    assertThatThrownBy(() -> walk.below(volume.meta().trees().resolve(USER, "loop"), 0))
        .hasMessageContaining("deep enough");
    assertThat(met).hasValueLessThan(40_000);
  }

  @Test
  void aTreeDeeperThanTheRememberedPagesIsRemoved() throws FsException {
    for (int depth = 1; depth <= 40; depth++) {
      file(directory("top/" + "down/".repeat(depth) + "side", 0755), "file", 0644);
    }

    assertThat(errno(Caller.ROOT, new Request.Remove(Inodes.ROOT, Bytes.of("top"), true, 1)))
        .isZero();

    assertThat(volume.engine().get(new Key.Count(Counter.USED_INODES))).isZero();
  }

  @Test
  void refusesASummaryTooLargeToHold() throws FsException {
    String deep = ("n".repeat(255) + "/").repeat(200);
    for (String top : List.of("a/", "b/", "c/", "d/")) {
      directory(top + deep, 0755);
    }
    assertThat(
            ask(USER, new Request.Summarize(Inodes.ROOT, 255, 255, false), Replies.Summary.class)
                .errno())
        .isEqualTo(Errno.E2BIG.number());
  }
}
