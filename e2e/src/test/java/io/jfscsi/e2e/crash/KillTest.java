package io.jfscsi.e2e.crash;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.fs.state.Crashes;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code -Dkills=N} lengthens the random run, and {@code -Dengine=REDIS} keeps it to one engine.
 */
class KillTest {
  private static final int KILLS = Integer.getInteger("kills", 6);

  @AutoClose final Rig rig = new Rig(Duration.ofSeconds(240 + 10L * KILLS));

  @ParameterizedTest
  @EnumSource
  void aKillAtEachStepOfTheJournalLosesNothing(Crashes.Step step) throws IOException {
    TestVolume volume = rig.format("--trash-days=0");
    int passes =
        switch (step) {
          case REQUEST_READ, REPLY_READY, REPLIED -> 3001;
          case BYTES_COPIED, EXTENT_RECORDED -> 151;
          default -> 11;
        };
    Path plan =
        Files.writeString(rig.folder().resolve("plan"), "-Djfs.crash=" + step + ":" + passes);
    Mount mount = mountWithJavaOptions(volume, plan);
    Applications applications = rig.closing(new Applications(mount.path()));

    for (int kills = 0; kills < 2; kills++) {
      ProcessHandle worker = servingWorker(mount);
      applications.awaitWhileWell(() -> !worker.isAlive());
    }
    Files.writeString(plan, "");
    applications.awaitProgress();

    check(volume, mount, applications);
  }

  @ParameterizedTest
  @MethodSource("engines")
  @Timeout(value = 3, unit = TimeUnit.HOURS)
  void randomKillsLoseNothing(MetaEngine engine) throws IOException, InterruptedException {

    TestVolume volume = rig.format(Client.JFS, engine, "--trash-days=0");
    Mount mount = volume.mount();
    Applications applications = rig.closing(new Applications(mount.path()));
    var random = new Random(Long.getLong("seed", 1));

    for (int kill = 0; kill < KILLS; kill++) {
      // Every fourth falls on a worker that is still starting or recovering.
      List<ProcessHandle> victims = kill % 4 == 3 ? List.of() : List.of(servingWorker(mount));
      Thread.sleep(random.nextInt(300));
      (victims.isEmpty() ? mount.process().children() : victims.stream())
          .forEach(ProcessHandle::destroyForcibly);
    }
    applications.awaitProgress();

    check(volume, mount, applications);
  }

  static Stream<MetaEngine> engines() {
    return Stream.of(MetaEngine.values())
        .filter(engine -> System.getProperty("engine", engine.name()).equals(engine.name()));
  }

  /** The write spans three blocks, and the second pass through a step is in the middle of it. */
  @ParameterizedTest
  @ValueSource(strings = {"EXTENT_RECORDED:2", "BATCH_ENDED:1"})
  void anAppendThatAKillInterruptsLandsOnce(String crash) throws IOException {
    TestVolume volume = rig.format("--block-size=64K");
    Path plan = Files.writeString(rig.folder().resolve("plan"), "-Djfs.crash=" + crash);
    Mount mount = mountWithJavaOptions(volume, plan);
    ProcessHandle worker = servingWorker(mount);
    Files.writeString(plan, "");
    byte[] bytes = Trees.randomBytes(1, 150_000);
    try (FileChannel log =
        FileChannel.open(
            mount.resolve("log"),
            StandardOpenOption.CREATE_NEW,
            StandardOpenOption.APPEND,
            StandardOpenOption.DSYNC)) {
      assertThat(log.write(ByteBuffer.wrap(bytes))).isEqualTo(bytes.length);
    }
    assertThat(servingWorker(mount)).isNotEqualTo(worker);
    assertThat(Arrays.mismatch(Files.readAllBytes(mount.resolve("log")), bytes)).isEqualTo(-1);
  }

  /** Each worker reads the file when it starts. */
  private Mount mountWithJavaOptions(TestVolume volume, Path options) {
    Path path = rig.folder();
    return rig.mount(
        Client.JFS
            .command("mount", "--cache-dir", rig.folder(), volume.metaUrl(), path)
            .env("JFS_JAVA_OPTS", "@" + options),
        path);
  }

  @Test
  void aWaitForALockGoesOnThroughAKill() throws IOException, InterruptedException {
    TestVolume volume = rig.format();
    Mount holding = volume.mount();
    Mount waiting = volume.mount();
    Process waiter;
    try (FileChannel file =
        FileChannel.open(
            holding.resolve("file"), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      file.lock();
      waiter =
          rig.start(
              Command.of(
                      "perl",
                      "-MFcntl",
                      "-e",
                      "open F, '+<', 'file'; $l = pack 'ssx4qqix4', F_WRLCK, 0, 0, 0, 0; mkdir 'waiting'; fcntl(F, F_SETLKW, $l) or die; exit(<F> ne 'first')")
                  .in(waiting.path()),
              rig.folder().resolve("log"));
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(waiting.resolve("waiting")));
      ProcessHandle worker = servingWorker(waiting);
      worker.destroyForcibly();
      worker.onExit().join();
      assertThat(servingWorker(waiting)).isNotEqualTo(worker);
      assertThat(waiter.isAlive()).isTrue();
      file.write(ByteBuffer.wrap("first".getBytes(UTF_8)));
    }
    assertThat(waiter.waitFor()).isZero();
  }

  @Test
  void stagedBlocksMappingsAndUnlinkedFilesOutliveAKill() throws IOException {
    TestVolume volume = rig.format();
    Mount mount = volume.mount("--writeback", "--upload-delay=1h");
    Files.writeString(mount.resolve("staged"), "staged");
    Path unlinked = mount.resolve("unlinked");
    try (Arena arena = Arena.ofConfined();
        FileChannel mapped =
            FileChannel.open(
                mount.resolve("mapped"),
                StandardOpenOption.CREATE_NEW,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE);
        FileChannel nameless =
            FileChannel.open(
                unlinked,
                StandardOpenOption.CREATE_NEW,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
      MemorySegment memory = mapped.map(FileChannel.MapMode.READ_WRITE, 0, 6, arena);
      memory.asByteBuffer().put("mapped".getBytes(UTF_8));
      nameless.write(ByteBuffer.wrap("kept".getBytes(UTF_8)));
      Files.delete(unlinked);

      ProcessHandle worker = servingWorker(mount);
      worker.destroyForcibly();
      worker.onExit().join();

      memory.force();
      var content = ByteBuffer.allocate(4);
      nameless.read(content, 0);
      assertThat(content.array()).asString(UTF_8).isEqualTo("kept");
    }
    mount.unmount();

    Mount fresh = volume.mount();
    assertThat(fresh.resolve("staged")).hasContent("staged");
    assertThat(fresh.resolve("mapped")).hasContent("mapped");
  }

  @Test
  void aWorkerServesOnWithoutItsSupervisor() throws IOException {
    TestVolume volume = rig.format("--trash-days=0");
    Mount mount = volume.mount();
    ProcessHandle worker = servingWorker(mount);
    rig.closing(worker::destroyForcibly);
    Applications applications = rig.closing(new Applications(mount.path()));

    mount.process().destroyForcibly().onExit().join();
    applications.awaitProgress();

    applications.finishAndCheck(volume);
  }

  @Test
  void aSignalToTheSupervisorUnmountsAndEndsTheSession() throws IOException, InterruptedException {
    TestVolume volume = rig.format();
    Mount mount = volume.mount();
    Files.writeString(mount.resolve("file"), "kept");

    mount.process().destroy();

    assertThat(mount.process().waitFor()).isZero();
    assertThat(mount.isMounted()).isFalse();
    assertThat(volume.command(Client.JFS, "status").output())
        .doesNotContain(mount.path().toString());
    assertThat(volume.mount().resolve("file")).hasContent("kept");
  }

  /** A virtual file's handle ends with its worker, so the read may have to be repeated. */
  private static ProcessHandle servingWorker(Mount mount) {
    return await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(mount::servingProcess, ProcessHandle::isAlive);
  }

  private static void check(TestVolume volume, Mount mount, Applications applications)
      throws IOException {
    applications.finishAndCheck(volume);
    mount.unmount();
    assertThat(volume.command(Client.JFS, "fsck").run().exitCode()).isZero();
    if (Client.JUICEFS.isAvailable()) {
      assertThat(volume.command(Client.JUICEFS, "fsck").run().exitCode()).isZero();
    }
  }
}
