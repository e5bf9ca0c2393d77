package io.jfscsi.e2e.crash;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/**
 * Applications on a mount whose servers fail. A test starts no process during an outage: the child
 * would wait to close our files.
 */
class OutageTest {
  private static final int SIGCONT = 18;
  private static final int SIGSTOP = 19;
  @AutoClose final Rig rig = new Rig();
  private final RedisServer redis = rig.closing(RedisServer.start("repl-diskless-sync-delay 0"));
  private final FaultProxy engine = rig.closing(new FaultProxy(redis.port()));
  private final FaultProxy store = rig.closing(new FaultProxy(MinioServer.shared().port()));
  private final TestVolume volume =
      rig.format(
          Client.JFS,
          redis.newUrl(engine.port()),
          MinioServer.shared().newBucketUrl(store.port()),
          "--trash-days=0");

  @Test
  void failoversLostRepliesAndCutConnectionsArePauses() throws IOException {
    RedisServer replica = rig.closing(RedisServer.start("replicaof 127.0.0.1 " + redis.port()));
    Mount mount = volume.mount();
    Applications applications = rig.closing(new Applications(mount.path()));

    engine.refuse();
    try (Jedis old = redis.connect();
        Jedis promoted = replica.connect()) {
      old.set("last", "write");
      await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(() -> promoted.exists("last"));
      promoted.replicaofNoOne();
    }
    engine.redirect(replica.port());
    engine.resume();
    applications.awaitProgress();
    for (int dropped = 1; dropped <= 10; dropped++) {
      int expected = dropped;
      engine.dropReplyTo("EVALSHA");
      applications.awaitWhileWell(() -> engine.droppedReplies() == expected);
    }
    store.dropReplyTo("PUT ");
    applications.awaitWhileWell(() -> store.droppedReplies() == 1);
    store.cut();
    applications.awaitProgress();

    applications.finishAndCheck(volume);
  }

  @Test
  void aKillDuringAnOutageOfBothServersIsAPause() throws IOException {
    Mount mount = volume.mount();
    Applications applications = rig.closing(new Applications(mount.path()));
    applications.awaitProgress();
    ProcessHandle worker = mount.servingProcess();

    store.refuse();
    engine.stall();
    worker.destroyForcibly();
    applications.awaitWhileWell(
        () -> mount.process().children().anyMatch(child -> !child.equals(worker)));
    engine.cut();
    engine.resume();
    store.resume();
    applications.awaitProgress();

    applications.finishAndCheck(volume);
  }

  @Test
  void anOutagePastTheBudgetIsReportedByCloseAndEndsWithTheOutage() throws IOException {
    Mount mount = volume.mount("--io-retries=1");
    Path path = Files.writeString(mount.resolve("lost"), "old");
    FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
    file.read(ByteBuffer.allocate(3), 0);
    file.write(ByteBuffer.wrap("new".getBytes(UTF_8)), 0);

    store.refuse();
    assertThatIOException().isThrownBy(file::close).withMessageContaining("Input/output error");
    store.resume();

    assertThat(path).hasContent("old");
    Files.writeString(mount.resolve("later"), "kept");
    assertThat(volume.mount().resolve("later")).hasContent("kept");
  }

  @Test
  void aSuccessorDoesNotWriteUnderALockThatEndedWithTheSession() throws IOException {
    Mount mount = volume.mount();
    Mount other = volume.mount();
    FileChannel file =
        FileChannel.open(Files.writeString(mount.resolve("file"), "old"), StandardOpenOption.WRITE);
    file.lock();
    ProcessHandle worker = mount.servingProcess();
    store.stall();
    file.write(ByteBuffer.wrap("new".getBytes(UTF_8)));

    engine.refuse();
    worker.destroyForcibly();
    try (Jedis database = redis.connect(volume.metaUrl())) {
      // As another client does when it ends an expired session.
      database.hdel("sessionInfos", "1");
    }
    engine.resume();

    assertThatIOException().isThrownBy(() -> file.force(true));
    store.resume();
    assertThatIOException().isThrownBy(file::close);
    assertThat(other.resolve("file")).hasContent("old");
  }

  @Test
  void aMountThatIsToldToEndUploadsAllThatItStagedThoughTheStoreThrottlesAndAWorkerDies()
      throws Exception {
    Mount mount = volume.mount("--writeback");
    store.throttle(Integer.MAX_VALUE);
    int files = 12;
    for (int n = 0; n < files; n++) {
      Files.write(mount.resolve("file" + n), Trees.randomBytes(n, 100_000));
    }
    ProcessHandle worker = mount.servingProcess();
    mount.process().destroy();
    await().atMost(Duration.ofMinutes(1)).until(() -> !mount.isMounted());
    worker.destroyForcibly();
    worker.onExit().join();
    int refused = store.throttledRequests();
    await().atMost(Duration.ofMinutes(1)).until(() -> store.throttledRequests() > refused + files);
    store.throttle(2);
    assertThat(mount.process().waitFor()).as(mount.log()).isZero();

    store.throttle(1);
    Mount fresh = volume.mount();
    for (int n = 0; n < files; n++) {
      assertThat(
              Arrays.mismatch(
                  Files.readAllBytes(fresh.resolve("file" + n)), Trees.randomBytes(n, 100_000)))
          .isEqualTo(-1);
    }
    assertThat(volume.command(Client.JFS, "status").output())
        .doesNotContain(mount.path().toString());
  }

  @Test
  void aClientThatWakesAfterItsSessionEndedFailsRatherThanActAsTheLocksOwner() throws Exception {
    Mount frozen = volume.mount("--heartbeat=1s");
    Mount other = volume.mount("--heartbeat=1s");
    long worker = frozen.servingProcess().pid();
    FileChannel locked =
        FileChannel.open(
            Files.writeString(frozen.resolve("file"), "old"), StandardOpenOption.WRITE);
    Path name = Files.writeString(frozen.resolve("unlinked"), "old");
    FileChannel unlinked = FileChannel.open(name, StandardOpenOption.WRITE);
    Files.delete(name);
    locked.lock();

    Libc.KILL.call(worker, SIGSTOP);
    try (FileChannel rival = FileChannel.open(other.resolve("file"), StandardOpenOption.WRITE)) {
      rival.lock();
      rival.write(UTF_8.encode("new"));
    }
    try (Jedis database = redis.connect(volume.metaUrl())) {
      await().atMost(Duration.ofMinutes(1)).until(() -> database.keys("session[0-9]*").isEmpty());
      Libc.KILL.call(worker, SIGCONT);
      for (FileChannel file : List.of(locked, unlinked)) {
        assertThatIOException()
            .isThrownBy(() -> {
              try (file) {
                file.write(UTF_8.encode("bad"));
              }
            });
      }
      assertThat(frozen.resolve("file")).hasContent("new");
      assertThat(database.keys("lock*")).isEmpty();
    }
  }

  @Test
  void withTheOpenCacheAFileOpensAgainWithoutTheEngine() throws IOException {
    Mount mount =
        volume.mount("--open-cache=1h", "--attr-cache=1h", "--entry-cache=1h", "--no-watch");
    Path file = Files.writeString(mount.resolve("file"), "old");
    assertThat(file).hasContent("old");
    Files.writeString(file, "newer");
    assertThat(file).hasContent("newer");
    engine.stall();
    assertThat(file).hasContent("newer");
  }

  @Test
  void aStalledStoreHoldsWritersBackWhileStatAnswers() throws Exception {
    Mount mount = volume.mount("--buffer-size=32M", "--attr-cache=0");
    byte[] bytes = Trees.randomBytes(1, 2 << 20);
    store.stall();
    ExecutorService writers = Executors.newCachedThreadPool();
    List<Future<Path>> written =
        IntStream.range(0, 60)
            .mapToObj(n -> writers.submit(() -> Files.write(mount.resolve("file" + n), bytes)))
            .toList();
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> IntStream.range(0, 60).allMatch(n -> Files.exists(mount.resolve("file" + n))));
    await().atMost(Duration.ofMinutes(1)).until(() -> buffered(mount) > 8 << 20);
    assertThat(buffered(mount)).isLessThanOrEqualTo(32 << 20);
    assertThat(written).noneMatch(Future::isDone);

    store.resume();
    Mount fresh = volume.mount();
    for (Future<Path> file : written) {
      assertThat(
              Arrays.mismatch(
                  Files.readAllBytes(fresh.path().resolve(file.get().getFileName())), bytes))
          .isEqualTo(-1);
    }
    writers.close();
  }

  static double buffered(Mount mount) throws IOException {
    return Files.readAllLines(mount.resolve(".stats")).stream()
        .filter(line -> line.startsWith("juicefs_used_buffer_size_bytes "))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.indexOf(' '))))
        .findFirst()
        .orElseThrow();
  }
}
