package io.jfscsi.e2e.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jfscsi.core.Errno;
import io.jfscsi.core.control.Replies;
import io.jfscsi.core.control.Request;
import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands that work through a mount's virtual files. */
class MountCommandsTest {
  private static final int SIZE = 5 << 20;

  @AutoClose final Rig rig = new Rig();

  @ParameterizedTest(name = "{0} on a mount by {1}")
  @CsvSource({"JFS, JFS", "JFS, JUICEFS", "JUICEFS, JFS"})
  void eitherCommandWorksOnEitherMount(Client tool, Client server) throws IOException {
    assumeTrue(tool.isAvailable() && server.isAvailable(), "JUICEFS_BIN is not set");
    Mount mount = rig.format().mount(server, "--enable-xattr");
    Path tree = Files.createDirectories(mount.resolve("tree/é b")).getParent();
    Path file = Files.write(tree.resolve("big"), Trees.randomBytes(1, SIZE));
    Path pieces = tree.resolve("é b/pieces");
    for (int i = 0; i < 3; i++) {
      Files.writeString(pieces, "piece", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    assertThat(tool.command("info", file).output())
        .contains("/tree/big", "demo/chunks/0/", "_0_4194304", "_1_1048576");
    assertThat(tool.command("info", "-r", "--strict", tree).output())
        .containsPattern("(?i)files:? +2\n");
    assertThat(tool.command("summary", "--csv", "--strict", tree).output())
        .contains("big," + SIZE + ",0,1", "é b/,8192,1,1");

    tool.command("warmup", "--evict", tree).output();
    assertThat(tool.command("warmup", "--check", tree).run().text())
        .containsPattern("\\(0(\\.0)?%\\)");
    tool.command("warmup", tree).output();
    await()
        .untilAsserted(() ->
            assertThat(tool.command("warmup", "--check", tree).run().text())
                .containsPattern("\\(100(\\.0)?%\\)"));

    tool.command("compact", pieces).output();
    assertThat(tool.command("info", pieces).output()).contains("_0_15");

    Path copy = mount.resolve("copy");
    tool.command("clone", "-p", tree, copy).output();
    assertThat(Trees.describe(copy)).isEqualTo(Trees.describe(tree));
    if (tool == Client.JFS) {
      assertThat(tool.command("rmr", copy).run().err()).contains("not confirmed", "--yes");
      assertThat(Trees.describe(copy)).isEqualTo(Trees.describe(tree));
    }
    tool.command("rmr", copy).input("y\n").output();
    await().until(() -> Files.notExists(copy));
    assertThat(file).hasBinaryContent(Trees.randomBytes(1, SIZE));

    assertThat(tool.command("stats", "--count=1", mount.path()).output()).contains("cpu", "ops");
  }

  @Test
  void aSubdirectoryMountAndAnotherUserLearnNothingBeyondTheirReach() throws IOException {
    TestVolume volume = rig.format();
    Mount whole = volume.mount();
    Path foreign =
        Files.writeString(
            Files.createDirectory(whole.resolve("theirs")).resolve("salaries"), "secret");
    Path own =
        Files.writeString(Files.createDirectory(whole.resolve("ours")).resolve("notes"), "plain");
    Mount part = volume.mount("--subdir=ours");

    assertThat(infoByInode(part, own).out())
        .containsPattern("Path +/notes\n")
        .contains("demo/chunks");
    Command.Result refused = infoByInode(part, foreign);
    assertThat(refused.exitCode()).isEqualTo(1);
    assertThat(refused.text()).hasLineCount(1).doesNotContain("salaries", "theirs", "chunks");

    Command.Result removal =
        Command.of(
                "setpriv",
                "--reuid=1000",
                "--regid=1000",
                "--clear-groups",
                "--inh-caps=+dac_read_search",
                "--ambient-caps=+dac_read_search")
            .with(Client.JFS.program(), "rmr", "--yes", whole.resolve("theirs"))
            .run();
    assertThat(removal.err()).containsIgnoringCase("permission denied").contains("theirs");
    assertThat(foreign).hasContent("secret");
  }

  /** Each of these summaries alone fits the heap, and a few together would not. */
  @Test
  void manyLargeCommandsAtOnceLeaveASmallMountServing() throws Exception {
    Path path = rig.folder();
    Command command = Client.JFS.command("mount", "--cache-size=0", rig.format().metaUrl(), path);
    Mount mount = rig.mount(command.env("_JAVA_OPTIONS", "-Xmx64m"), path);
    ProcessHandle server = mount.servingProcess();
    // From the inside out, as the paths grow too long to name.
    for (int level = 0; level < 80; level++) {
      Files.createDirectory(path.resolve("outer"));
      if (level > 0) {
        Files.move(path.resolve("deep"), path.resolve("outer/" + "n".repeat(255)));
      }
      Files.move(path.resolve("outer"), path.resolve("deep"));
    }
    Request summary = new Request.Summarize(1, 255, 255, true);
    List<FileChannel> controls = new ArrayList<>();
    List<Integer> errnos = new ArrayList<>();

    for (int i = 0; i < 32; i++) {
      controls.add(rig.closing(FileChannel.open(path.resolve(".control"), READ, WRITE)));
      controls.getLast().write(ByteBuffer.wrap(summary.encode()));
    }
    for (FileChannel control : controls) {
      errnos.add(summaryErrno(control));
    }

    assertThat(errnos).isSubsetOf(0, Errno.EAGAIN.number());
    controls.getFirst().write(ByteBuffer.wrap(summary.encode()));
    assertThat(summaryErrno(controls.getFirst())).isZero();
    assertThat(mount.servingProcess()).isEqualTo(server);
  }

  private static int summaryErrno(FileChannel control) throws IOException {
    var replies = new DataInputStream(Channels.newInputStream(control));
    while (replies.readByte() == Request.PROGRESS) {
      replies.readNBytes(16);
    }
    String json = new String(replies.readNBytes(replies.readInt()), UTF_8);
    return Replies.JSON.fromJson(json, Replies.Summary.class).errno();
  }

  @Test
  void profileAndBenchMeasureALiveMount() throws IOException {
    Mount mount = rig.format().mount();
    Path log = rig.folder().resolve("access.log");
    rig.start(Client.JFS.command("profile", "--raw", mount.path()), log);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> {
          Files.delete(Files.createDirectory(mount.resolve("seen")));
          return Files.readString(log).contains("rmdir");
        });

    assertThat(
            Client.JFS
                .command("bench", "--big-file-size=4", "--small-file-count=5", mount.path())
                .output())
        .contains("Write big files", "Stat small files");
    assertThat(Client.JFS.command("profile", "--interval=0", log).output())
        .contains("OPERATION", "rmdir", "write");
    assertThat(Trees.names(mount.path())).allMatch(name -> name.startsWith("."));
  }

  /** On a quiet volume none of these writes anything, so no write can fail. */
  @Test
  void commandsThatFollowEndWithTheirReader() {
    TestVolume volume = rig.format();
    volume.command(Client.JFS, "config", "--changelog").output();
    String script =
        """
        set -e -o pipefail
        $0 changelog $1 | true
        $0 stats --json --interval=1h $2 | true
        $0 profile --raw --uid=12345 $2 | true
        """;
    Path mount = volume.mount("--backup-meta=0").path();

    assertThat(
            Command.of("bash", "-fc", script, Client.JFS.program(), volume.metaUrl(), mount)
                .output())
        .isEmpty();
  }

  @Test
  void metricsHaveTheNamesAndLabelsThatJuiceFsDashboardsRead() throws IOException {
    String address = "127.0.0.1:" + ServerProcess.freePort();
    Mount mount =
        rig.format()
            .mount(
                "--metrics",
                address,
                "--custom-labels=team:ml",
                "--writeback",
                "--upload-delay=1h");
    Files.write(mount.resolve("file"), new byte[SIZE]);
    String names =
        """
        uptime memory go_goroutines used_space used_inodes fuse_open_handlers blockcache_blocks blockcache_bytes
        staging_blocks staging_block_bytes cpu_usage blockcache_hits blockcache_miss blockcache_hit_bytes
        blockcache_miss_bytes object_request_data_bytes object_request_errors staging_block_delay_seconds
        transaction_restart fuse_ops_durations_histogram_seconds_count fuse_read_size_bytes_sum
        fuse_written_size_bytes_sum transaction_durations_histogram_seconds_count
        object_request_durations_histogram_seconds_count compact_size_histogram_bytes_count\
        """;

    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() ->
            assertThat(Command.of("curl", "-sf", "--noproxy", "*", address + "/metrics").output())
                .contains(
                    Stream.of(names.split("\\s+")).map(name -> "\njuicefs_" + name + "{").toList())
                .containsPattern(
                    "staging_blocks\\{instance=.*,juicefs_version=.*,mp=.*,team=\"ml\",vol_name=\"demo\"} 2.0")
                .containsPattern("staging_oldest_seconds\\{.*} (?!0.0\n)"));
  }

  @Test
  void theMountHelperTakesAnFstabLine() throws IOException {
    TestVolume volume = rig.format();
    Path helper = Checkout.built("dist/bin/mount.jfs");
    Path path = rig.folder();
    String options =
        "rw,_netdev,noauto,subdir=part,cache-dir="
            + rig.folder()
            + ",log="
            + rig.folder().resolve("log");

    assertThat(Command.of(helper, volume.metaUrl(), path, "-o", "cache-sise=1G").run().err())
        .hasLineCount(1)
        .contains("cache-sise");
    rig.closing(() -> Command.of("umount", "-c", "--lazy", path).run());
    Command.of(helper, volume.metaUrl(), path, "-o", options).output();
    Files.writeString(path.resolve("file"), "from fstab");
    Client.JFS.command("umount", path).output();

    assertThat(Trees.names(path)).isEmpty();
    assertThat(volume.mount().resolve("part/file")).hasContent("from fstab");
  }

  private static Command.Result infoByInode(Mount mount, Path file) throws IOException {
    return Client.JFS
        .command("info", "--inode", Files.getAttribute(file, "unix:ino"))
        .in(mount.path())
        .run();
  }
}
