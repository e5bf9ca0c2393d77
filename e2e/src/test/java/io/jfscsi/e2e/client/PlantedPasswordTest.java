package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Plants a password, and looks for it wherever the command line and a mount show text. */
class PlantedPasswordTest {
  private static final String MARK = "pl4nted";
  private static final String PASSWORD = MARK + "@" + MARK;

  @AutoClose final Rig rig = new Rig();
  private final String server = protectedRedis();

  @Test
  void noFailureShowsIt() {
    String url = "redis://:" + PASSWORD + "@" + server;
    List<List<String>> mistakes =
        List.of(
            List.of("status", url + "/one"),
            List.of("status", url + "/99"),
            List.of("status", url + "/1"),
            List.of("status", url.replace("://:", "://:wrong") + "/1"),
            List.of("status", url.replace("redis:", "reddis:")),
            List.of("status", url.replace("://", ":/")),
            List.of("status", "redis://:" + MARK + " #/?" + MARK + "@" + server + "/1"),
            List.of("status", "--session", url),
            List.of(url),
            List.of("info", url),
            List.of("format", "demo", url + "/1"),
            List.of("format", url + "/1", "demo", "--secretkey", MARK),
            List.of(
                "format",
                url + "/1",
                "demo",
                "--storage=minio",
                "--bucket",
                MinioServer.shared().newBucketUrl(),
                "--access-key=someone",
                "--secret-key=" + PASSWORD),
            List.of("mount", url + "/one", rig.folder().toString()));

    for (List<String> arguments : mistakes) {
      Command.Result result = Client.JFS.command("--verbose", arguments).run();
      assertThat(result.exitCode()).as("%s", arguments).isPositive();
      assertThat(result.text()).as("%s", arguments).isNotBlank().doesNotContain(MARK);
    }
  }

  @Test
  void aMountShowsItInNoProcessLogFileOrMetric() throws IOException {
    TestVolume volume =
        rig.format(
            Client.JFS,
            "redis://:" + PASSWORD + "@" + server + "/1",
            MinioServer.shared().newBucketUrl());
    String metrics = "127.0.0.1:" + ServerProcess.freePort();
    Mount mount = volume.mount("--trace", "--log-format=json", "--metrics", metrics);
    Files.writeString(mount.resolve("file"), "text");

    List<String> shown = new ArrayList<>();
    for (ProcessHandle process : mount.processes()) {
      shown.add(Files.readString(Path.of("/proc/" + process.pid() + "/cmdline")));
    }
    shown.add(
        Command.of("cat", "/proc/self/mountinfo", mount.resolve(".config"), mount.resolve(".stats"))
            .output());
    shown.add(
        Command.of(
                "curl",
                "-sf",
                "--noproxy",
                "*",
                "--retry",
                30,
                "--retry-connrefused",
                metrics + "/metrics")
            .output());
    shown.add(volume.command(Client.JFS, "status", "--json").output());
    mount.unmount();
    shown.add(mount.log());

    assertThat(shown.getFirst()).contains("*@" + server);
    assertThat(shown)
        .allSatisfy(
            text -> assertThat(text).isNotBlank().doesNotContain(MARK, MinioServer.SECRET_KEY));
    assertThat(mount.log().lines()).allMatch(line -> line.startsWith("{\"time\":"));
  }

  private String protectedRedis() {
    String url = MetaEngine.REDIS.newDatabase(rig);
    Command.of("redis-cli", "-u", url, "config", "set", "requirepass", PASSWORD).output();
    return url.replaceAll("^redis://|/1$", "");
  }
}
