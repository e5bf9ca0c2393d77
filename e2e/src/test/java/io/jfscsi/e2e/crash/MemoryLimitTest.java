package io.jfscsi.e2e.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.e2e.client.FormatOption;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MemoryLimit;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A mount in a cgroup with the smallest limit that the client promises to fit. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class MemoryLimitTest {
  private static final long LIMIT_BYTES = 384 << 20;
  private static final int WRITERS = 100;

  /** Of which 128 can wait under this limit. */
  private static final int LOCK_WAITERS = 130;

  private static final int LISTED = 1100;
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  @AutoClose final Rig rig = new Rig(Duration.ofMinutes(10));
  private final FaultProxy store = rig.closing(new FaultProxy(MinioServer.shared().port()));
  private final MemoryLimit limit = rig.closing(new MemoryLimit(LIMIT_BYTES));
  private final ExecutorService threads = Executors.newCachedThreadPool();

  MemoryLimitTest() throws IOException {}

  @Test
  void aCrowdOfCallersOnAStalledStoreFitsAndStatAnswers() throws Exception {
    TestVolume volume = format("--compress=zstd", FormatOption.AES.flags(rig));
    Mount mount = mountUnderLimit(volume, "--attr-cache=0");
    ProcessHandle worker = mount.servingProcess();
    shell(mount, "mkdir many refused; cd many; seq " + LISTED + " | xargs touch").output();
    Process waiters = queueForALock(mount);

    byte[] bytes = Trees.randomBytes(1, 1 << 20);
    store.stall();
    List<Future<Path>> written = eachFile(mount, file -> Files.write(file, bytes));
    await()
        .atMost(PATIENCE)
        .until(() -> IntStream.range(0, WRITERS).allMatch(n -> Files.exists(file(mount, n))));
    await().atMost(PATIENCE).until(() -> OutageTest.buffered(mount) > 8 << 20);
    for (String name : Trees.names(mount.resolve("many"))) {
      assertThat(mount.resolve("many/" + name)).isEmptyFile();
    }
    assertThat(written).noneMatch(Future::isDone);

    store.resume();
    Files.createFile(mount.resolve("unlock"));
    for (Future<Path> file : written) {
      file.get();
    }
    assertThat(waiters.waitFor()).isZero();
    assertThat(Trees.names(mount.resolve("refused"))).hasSizeLessThan(LOCK_WAITERS / 2);
    Applications applications = rig.closing(new Applications(mount.path()));
    for (Future<Long> mismatch :
        eachFile(mount, file -> (long) Arrays.mismatch(Files.readAllBytes(file), bytes))) {
      assertThat(mismatch.get()).isEqualTo(-1);
    }
    shell(
            mount,
            "for i in 1 2 3 4; do (head -c 24M /dev/zero >big$i; cat big$i >/dev/null) & done; wait; rm -r big? refused many")
        .output();
    applications.awaitProgress();
    applications.finishAndCheck(volume);
    assertThat(limit.kills()).isZero();
    assertThat(mount.servingProcess()).isEqualTo(worker);
  }

  @Test
  void aWorkerThatTheKernelKillsForMemoryIsAPause() throws Exception {
    TestVolume volume = format();
    Mount mount = mountUnderLimit(volume);
    Applications applications = rig.closing(new Applications(mount.path()));

    applications.awaitProgress();

    ProcessHandle worker = mount.servingProcess();
    // Otherwise the kernel may choose the program that takes the memory.
    Files.writeString(Path.of("/proc/" + worker.pid() + "/oom_score_adj"), "1000");
    limit
        .command(
            "perl",
            "-e",
            "push @held, 'x' x $ARGV[1] while kill 0, $ARGV[0]",
            worker.pid(),
            1 << 18)
        .run();
    applications.awaitWhileWell(() -> !worker.isAlive());
    assertThat(limit.kills()).isPositive();
    applications.awaitProgress();
    applications.finishAndCheck(volume);
  }

  @AfterEach
  void stopThreads() {
    threads.shutdown();
  }

  private TestVolume format(Object... flags) {
    return rig.format(
        Client.JFS,
        MetaEngine.REDIS.newDatabase(rig),
        MinioServer.shared().newBucketUrl(store.port()),
        "--trash-days=0",
        flags);
  }

  private Mount mountUnderLimit(TestVolume volume, Object... flags) {
    Path path = rig.folder();
    Mount mount =
        rig.mount(
            limit
                .command(
                    Client.JFS.program(),
                    "mount",
                    "--cache-dir",
                    rig.folder(),
                    flags,
                    volume.metaUrl(),
                    path)
                .env("JFS_RSA_PASSPHRASE", Client.KEY_PASSPHRASE),
            path);
    assertThat(mount.log()).contains("the memory limit leaves");
    return mount;
  }

  /** Fills the queue for a lock, which is held until a file named {@code unlock} appears. */
  private Process queueForALock(Mount mount) {
    String script =
        """
        exec 9>lock; flock 9
        for i in $(seq %d); do (exec 8>lock 9>&-; flock 8 || : >refused/$i) & done
        until [ -e unlock ]; do sleep 0.2; done
        flock -n free true
        flock -u 9
        wait
        """;
    Process waiters =
        rig.start(shell(mount, script.formatted(LOCK_WAITERS)), rig.folder().resolve("log"));
    await().atMost(PATIENCE).until(() -> Trees.names(mount.resolve("refused")).size() >= 2);
    return waiters;
  }

  private interface FileTask<T> {
    T run(Path file) throws IOException;
  }

  private <T> List<Future<T>> eachFile(Mount mount, FileTask<T> task) {
    return IntStream.range(0, WRITERS)
        .mapToObj(n -> threads.submit(() -> task.run(file(mount, n))))
        .toList();
  }

  private static Path file(Mount mount, int number) {
    return mount.resolve("file" + number);
  }

  private static Command shell(Mount mount, String script) {
    return Command.of("sh", "-ec", script).in(mount.path());
  }
}
