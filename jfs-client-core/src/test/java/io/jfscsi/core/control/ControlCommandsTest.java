package io.jfscsi.core.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Usage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ControlCommandsTest extends ControlFixture {
  private static final int EACCES = Errno.EACCES.number();

  @Test
  void infoListsPathsAndObjects() throws FsException {
    long inode = file(directory("a/b", 0755), "f", 0644, 100_000, 10);
    volume.meta().namespace().link(Caller.ROOT, inode, Inodes.ROOT, Bytes.of("link"));
    volume.meta().attributes().set(Caller.ROOT, inode, new AttrChange().length(200_000));

    Replies.Info info = info(USER, inode);

    assertThat(info.paths()).containsExactly("/a/b/f", "/link");
    assertThat(info.summary()).isEqualTo(new Replies.Totals(200_000, 200_704, 1, 0));
    assertThat(info.objects())
        .extracting(Replies.ObjectPiece::key, Replies.ObjectPiece::len)
        .containsExactly(
            tuple("demo/chunks/0/0/1_0_65536", 65536),
            tuple("demo/chunks/0/0/1_1_34464", 34464),
            tuple("demo/chunks/0/0/2_0_10", 10),
            tuple("", 99_990));
  }

  @Test
  void summariesFromStatsAndFromEntriesEqualTheTree() throws FsException {
    var random = new Random(7);
    List<Long> directories = new ArrayList<>(List.of(Inodes.ROOT));
    long size = 4096;
    for (int i = 0; i < 300; i++) {
      long parent = directories.get(random.nextBoolean() ? 0 : random.nextInt(directories.size()));
      int length = i % 6 == 0 ? 0 : random.nextInt(100_000);
      if (i % 6 == 0) {
        directories.add(
            volume
                .meta()
                .namespace()
                .create(Caller.ROOT, parent, Bytes.of("d" + i), NewNode.directory(0755, 0))
                .inode());
      } else {
        volume
            .meta()
            .attributes()
            .set(Caller.ROOT, file(parent, "f" + i, 0644), new AttrChange().length(length));
      }
      size += Usage.charge(length);
    }
    for (int depth = 0; depth < 4; depth++) {
      Replies.Tree fast =
          ask(USER, new Request.Summarize(Inodes.ROOT, depth, 3, false), Replies.Summary.class)
              .tree();

      assertThat(fast)
          .isEqualTo(
              ask(USER, new Request.Summarize(Inodes.ROOT, depth, 3, true), Replies.Summary.class)
                  .tree());
      assertThat(List.of(fast.size(), fast.files(), fast.dirs())).containsExactly(size, 250L, 51L);
    }
    List<Replies.Tree> all =
        Replies.orEmpty(
            ask(USER, new Request.Summarize(Inodes.ROOT, 1, 255, true), Replies.Summary.class)
                .tree()
                .children());
    List<Replies.Tree> top =
        Replies.orEmpty(
            ask(USER, new Request.Summarize(Inodes.ROOT, 1, 30, true), Replies.Summary.class)
                .tree()
                .children());
    assertThat(top.subList(0, 30))
        .isEqualTo(all.subList(0, 30))
        .isSortedAccordingTo(Comparator.comparingLong(line -> -line.size()));
    assertThat(top.getLast().path()).isEqualTo("...");
    assertThat(top.getLast().size())
        .isEqualTo(all.stream().skip(30).mapToLong(Replies.Tree::size).sum());
  }

  @Test
  void warmingFillsTheCacheAndEvictingEmptiesIt() throws FsException {
    file(directory("data/set", 0755), "f", 0644, 100_000);
    Request check = warm(Request.Action.CHECK, "/data");
    assertThat(ask(USER, check, Replies.Cached.class).missBytes()).isEqualTo(100_000);

    assertThat(ask(USER, warm(Request.Action.FILL, "/data"), Replies.Cached.class))
        .isEqualTo(new Replies.Cached(1, 1, 100_000, 0, Map.of()));
    assertThat(ask(USER, check, Replies.Cached.class).missBytes()).isZero();

    ask(USER, warm(Request.Action.EVICT, "/data/set/f"), Replies.Cached.class);
    assertThat(ask(USER, check, Replies.Cached.class).missBytes()).isEqualTo(100_000);

    ask(USER, new Request.Warm(List.of(""), 1, true, Request.Action.FILL), Replies.Cached.class);
    await().until(() -> ask(USER, check, Replies.Cached.class).missBytes() == 0);
  }

  @Test
  void cloningFlushesFirstAndBothItAndRemovalTellTheKernel() throws FsException {
    long source = directory("source", 0755);
    file(source, "f", 0644, 10);

    assertThat(errno(USER, new Request.Clone(source, 1, 1, Bytes.of("copy"), 022, false, 1)))
        .isZero();
    assertThat(volume.meta().trees().resolve(USER, "copy/f").attr().uid()).isEqualTo(1000);
    assertThat(errno(USER, new Request.Remove(1, Bytes.of("copy"), false, 1))).isZero();

    assertThat(volume.meta().trees().find(USER, "copy")).isNull();
    assertThat(heard).containsExactly("flush", "changed copy", "changed copy");
  }

  @Test
  void onlyFragmentedFilesAreCompacted() throws FsException {
    file(1, "whole", 0644, 10);
    long pieces = file(1, "pieces", 0644, 10, 10, 10);

    assertThat(errno(Caller.ROOT, new Request.Compact(1, 2))).isZero();
    assertThat(heard).containsExactly("flush", "compact " + pieces);
  }

  @Test
  void aSubdirectoryMountReachesNothingOutside() throws FsException {
    long mine = directory("mine", 0777);
    long theirs = directory("theirs", 0777);
    long secret = file(theirs, "secret", 0666, 10);
    long besideMine = file(1, "beside", 0666, 10);
    long shared = file(theirs, "their-name", 0666, 10);
    volume.meta().namespace().link(Caller.ROOT, shared, mine, Bytes.of("my-name"));
    mount("mine");

    for (long foreign : List.of(theirs, secret, besideMine, Inodes.TRASH, 12345L, -1L)) {
      assertThat(info(Caller.ROOT, foreign))
          .extracting(Replies.Info::failed, Replies.Info::paths, Replies.Info::objects)
          .containsExactly(true, null, null);
      assertThat(
              ask(Caller.ROOT, new Request.Summarize(foreign, 2, 10, true), Replies.Summary.class)
                  .errno())
          .isEqualTo(EACCES);
      assertThat(errno(Caller.ROOT, new Request.Compact(foreign, 1))).isEqualTo(EACCES);
      assertThat(errno(Caller.ROOT, new Request.Remove(foreign, Bytes.of("secret"), false, 1)))
          .isEqualTo(EACCES);
      assertThat(errno(Caller.ROOT, new Request.Clone(foreign, 1, 1, Bytes.of("in"), 0, true, 1)))
          .isEqualTo(EACCES);
      assertThat(
              errno(
                  Caller.ROOT, new Request.Clone(shared, 1, foreign, Bytes.of("out"), 0, true, 1)))
          .isEqualTo(EACCES);
    }
    assertThat(errno(Caller.ROOT, warm(Request.Action.FILL, "inode:" + secret))).isEqualTo(EACCES);
    assertThat(errno(Caller.ROOT, warm(Request.Action.FILL, "../theirs")))
        .isEqualTo(Errno.EINVAL.number());
    assertThat(errno(Caller.ROOT, new Request.Remove(1, Bytes.of(".."), false, 1))).isNotZero();
    assertThat(info(Caller.ROOT, shared).paths()).containsExactly("/my-name");
  }

  @Test
  void aUserNeedsTheRightsThatThePathWouldNeed() throws FsException {
    long closed = directory("closed", 0700);
    long inner = directory("closed/inner", 0777);
    file(inner, "f", 0666, 10);
    long unreadable = file(1, "unreadable", 0600, 10);
    long readOnly = file(directory("kept", 0755), "f", 0644, 10, 10);

    assertThat(List.of(info(USER, inner), info(USER, closed), info(USER, unreadable)))
        .allMatch(Replies.Info::failed);
    assertThat(errno(USER, new Request.Remove(inner, Bytes.of("f"), false, 1))).isEqualTo(EACCES);
    assertThat(errno(USER, new Request.Remove(1, Bytes.of("kept"), false, 1))).isEqualTo(EACCES);
    assertThat(errno(USER, new Request.Remove(1, Bytes.of("unreadable"), true, 1)))
        .isEqualTo(Errno.EPERM.number());
    assertThat(errno(USER, new Request.Clone(unreadable, 1, 1, Bytes.of("copy"), 0, false, 1)))
        .isEqualTo(EACCES);
    assertThat(errno(USER, warm(Request.Action.EVICT, "unreadable"))).isEqualTo(EACCES);
    assertThat(errno(USER, new Request.Compact(readOnly, 1))).isEqualTo(EACCES);
  }

  @Test
  void everyRequestThatIsCutShortOrGarbledGetsAnAnswer() throws FsException {
    var random = new Random(3);
    for (Request request :
        List.of(
            warm(Request.Action.CHECK, "a", "b"),
            new Request.Clone(5, 6, 7, Bytes.of("x"), 2, true, 3),
            new Request.Remove(9, Bytes.of("x"), true, 1),
            new Request.Info(1, true, true, false),
            new Request.Summarize(1, 200, 255, true),
            new Request.Compact(1, 40_000))) {
      byte[] whole = request.encode();
      assertThat(Request.decode(whole)).isEqualTo(request);
      for (int length = Request.HEADER_BYTES; length <= whole.length; length++) {
        byte[] message =
            ByteBuffer.wrap(Arrays.copyOf(whole, length))
                .putInt(4, length - Request.HEADER_BYTES)
                .array();
        message[length > Request.HEADER_BYTES ? random.nextInt(Request.HEADER_BYTES, length) : 0] =
            (byte) random.nextInt();
        assertThat(send(USER, message).get()).isNotEqualTo((byte) Errno.EIO.number());
      }
    }
    assertThatThrownBy(() -> send(USER, ByteBuffer.allocate(8).putInt(1004).putInt(-1).array()))
        .hasMessageContaining("too long");
  }
}
