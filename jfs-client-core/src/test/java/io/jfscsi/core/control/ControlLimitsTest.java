package io.jfscsi.core.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import java.util.List;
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
            USER,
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
