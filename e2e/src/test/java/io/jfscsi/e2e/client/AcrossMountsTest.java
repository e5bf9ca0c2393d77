package io.jfscsi.e2e.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What two mounts of one volume promise each other, with default settings. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AcrossMountsTest {
  @AutoClose final Rig rig = new Rig(Duration.ofMinutes(10));
  private final TestVolume volume = rig.format("--trash-days=0");
  private final Mount one = volume.mount();
  private final Mount other = volume.mount();

  @Test
  void appendsInTurnLoseNothing() throws IOException {
    appendInTurn(one, other, "log");
  }

  @Test
  void appendsInTurnLoseNothingWhenTheKernelsWritebackCacheIsAskedFor() throws IOException {
    appendInTurn(
        volume.mount("-owriteback_cache"), volume.mount("-owriteback_cache"), "cached-log");
  }

  private static void appendInTurn(Mount even, Mount odd, String name) throws IOException {
    var expected = new StringBuilder();
    for (int turn = 0; turn < 40; turn++) {
      Path file = (turn % 2 == 0 ? even : odd).resolve(name);
      Files.writeString(file, turn + "\n", CREATE, APPEND);
      assertThat(file).hasContent(expected.append(turn).append('\n').toString());
    }
  }

  @Test
  void anAppendWithEarlierOnesStillBufferedKeepsWhatAnotherMountClosed() throws IOException {
    try (var log = FileChannel.open(one.resolve("open-log"), CREATE, APPEND)) {
      var lines = new ArrayList<String>();
      for (int turn = 0; turn < 20; turn++) {
        log.write(UTF_8.encode("one " + turn + "\n"));
        Files.writeString(other.resolve("open-log"), "other " + turn + "\n", APPEND);
        lines.addAll(List.of("one " + turn, "other " + turn));
      }
      log.write(UTF_8.encode("last\n"));
      lines.add("last");
      assertThat(Files.readAllLines(one.resolve("open-log")))
          .containsExactlyInAnyOrderElementsOf(lines)
          .endsWith("last");
    }
    assertThat(other.resolve("open-log")).hasSameBinaryContentAs(one.resolve("open-log"));
  }

  @Test
  void aCounterUnderRecordLocksLosesNoIncrement() throws IOException {
    Files.write(one.resolve("counter"), new byte[Long.BYTES]);
    var concurrent = CompletableFuture.runAsync(() -> increment(other.resolve("counter"), 100));
    increment(one.resolve("counter"), 100);
    concurrent.join();
    assertThat(ByteBuffer.wrap(Files.readAllBytes(one.resolve("counter"))).getLong())
        .isEqualTo(200);
  }

  /** The file stays open throughout, so only the lock can keep it fresh. */
  private static void increment(Path file, int times) {
    try (var open = FileChannel.open(file, READ, WRITE)) {
      for (int i = 0; i < times; i++) {
        try (var _ = open.lock()) {
          var value = ByteBuffer.allocate(Long.BYTES);
          open.read(value, 0);
          open.write(value.putLong(0, value.getLong(0) + 1).rewind(), 0);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void appendsUnderFlockToFilesThatStayOpenLoseNothing() throws IOException {
    String script =
        "exec 9>>journal; for i in $(seq 50); do flock 9; echo $0 $i >&9; flock -u 9; done";
    var concurrent =
        CompletableFuture.runAsync(
            () -> Command.of("sh", "-ec", script, "other").in(other.path()).output());
    Command.of("sh", "-ec", script, "one").in(one.path()).output();
    concurrent.join();
    assertThat(Files.readAllLines(one.resolve("journal"))).hasSize(100).doesNotHaveDuplicates();
  }

  @Test
  void aWaitForALockEndsOnASignalAndTakesNothing() throws IOException {
    Path file = Files.createFile(one.resolve("guard"));
    // flock ends its wait with a timer's signal, and then exits with 1.
    assertThat(
            Command.of("flock", file, "flock", "--timeout=0.3", other.resolve("guard"), "true")
                .run()
                .exitCode())
        .isEqualTo(1);
    Command.of("flock", "--timeout=60", file, "true").output();
  }

  @Test
  void recordLocksConflictOnlyWhereTheyOverlapAndEndWithClose() throws IOException {
    try (var second = FileChannel.open(other.resolve("ranges"), CREATE, READ, WRITE)) {
      try (var first = FileChannel.open(one.resolve("ranges"), READ, WRITE)) {
        assertThat(first.tryLock(0, 10, false)).isNotNull();
        assertThat(first.tryLock(20, 10, true)).isNotNull();
        assertThat(second.tryLock(9, 1, true)).isNull();
        assertThat(second.tryLock(10, 10, false)).isNotNull();
        assertThat(second.tryLock(25, 1, false)).isNull();
        assertThat(second.tryLock(20, 10, true)).isNotNull();
      }
      assertThat(second.tryLock(0, 10, false)).isNotNull();
    }
  }

  @Test
  void aFileThatIsReplacedByRenameIsNeverMissingOrMixed() throws IOException {
    TestVolume withTrash = rig.format();
    readWhileReplaced(withTrash.mount(), withTrash.mount(), "(.)\\1{999}");
  }

  /** The version that a reader has found may go before it is read. */
  @Test
  void withNoTrashAFileThatIsReplacedByRenameIsAtWorstStale() throws IOException {
    readWhileReplaced(one, other, "(.)\\1{999}|.*Stale file handle.*");
  }

  private static void readWhileReplaced(Mount one, Mount other, String expected)
      throws IOException {
    Files.writeString(one.resolve("config"), "a".repeat(1000));
    var replacing =
        CompletableFuture.runAsync(() ->
            Command.of(
                    "sh",
                    "-ec",
                    "for i in $(seq 150); do printf %01000d 0 | tr 0 $((i % 10)) >draft; mv draft config; done")
                .in(one.path())
                .output());
    do {
      assertThat(contentOrError(other.resolve("config"))).matches(expected);
    } while (!replacing.isDone());
    replacing.join();
  }

  private static String contentOrError(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(2000), UTF_8);
    } catch (IOException e) {
      return e.toString();
    }
  }

  @Test
  void aReaderOfAFileThatAnotherMountDeletedGetsItsBytesOrAnError() throws IOException {
    byte[] data = Trees.randomBytes(1, 6 << 20);
    Files.write(one.resolve("doomed"), data);
    try (InputStream in = Files.newInputStream(other.resolve("doomed"))) {
      Files.delete(one.resolve("doomed"));
      var seen = new ByteArrayOutputStream();
      Throwable failure = catchThrowable(() -> in.transferTo(seen));
      assertThat(seen.toByteArray())
          .isEqualTo(failure == null ? data : Arrays.copyOf(data, seen.size()));
    }
  }
}
