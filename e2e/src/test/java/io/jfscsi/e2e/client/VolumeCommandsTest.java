package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The commands that take a metadata URL, and the command line itself. */
class VolumeCommandsTest {
  @AutoClose final Rig rig = new Rig();

  @Test
  void aQuotaIsSetEnforcedCheckedAndDeleted() throws IOException {
    TestVolume volume = rig.format();
    quota(volume, "set", "--path=/teams/a", "--create", "--inodes=2").output();
    Mount mount = volume.mount();
    Files.createFile(mount.resolve("teams/a/1"));
    Files.createFile(mount.resolve("teams/a/2"));

    assertThatThrownBy(() -> Files.createFile(mount.resolve("teams/a/3")))
        .hasMessageContaining("quota exceeded");
    assertThat(volume.command(Client.JFS, "status").output()).contains(mount.path().toString());
    mount.unmount();
    assertThat(quota(volume, "list").output()).containsPattern("/teams/a .* 2 +2 +100%");
    assertThat(quota(volume, "check", "--path=teams/a/").output()).contains("is right");
    quota(volume, "delete", "--path=/teams/a").output();
    assertThat(quota(volume, "get", "--path=/teams/a").run().err()).contains("has no quota");
  }

  @Test
  void configChangesWhatWasAskedAndRefusesKeysThatDoNotWork() {
    TestVolume volume = rig.format();

    assertThat(volume.command(Client.JFS, "config", "--trash-days=7", "--capacity=2T").output())
        .containsPattern("TrashDays +1 +7");
    Command.Result refused = volume.command(Client.JFS, "config", "--secret-key=not-the-key").run();
    assertThat(refused.exitCode()).isEqualTo(1);
    assertThat(refused.text()).hasLineCount(1);
    assertThat(volume.command(Client.JFS, "status").output()).contains("of 2.0 TiB");
    assertThat(volume.command(Client.JFS, "config").output())
        .contains("\"TrashDays\": 7")
        .doesNotContain("\"SecretKey\": \"" + MinioServer.SECRET_KEY);
  }

  @Test
  void filesMoveToATierAndStayReadable() throws IOException {
    TestVolume volume = rig.format();
    Mount mount = volume.mount();
    Files.writeString(mount.resolve("old"), "rarely read");
    mount.unmount();

    volume
        .command(Client.JFS, "config", "--tier=1", "--storage-class=REDUCED_REDUNDANCY", "--yes")
        .output();
    assertThat(Client.JFS.command("tier", "set", volume.metaUrl(), "/old", "--tier=1").output())
        .endsWith("moved: 1");

    Path file = volume.mount().resolve("old");
    assertThat(Client.JFS.command("info", file).output()).contains("1 REDUCED_REDUNDANCY");
    assertThat(file).hasContent("rarely read");
  }

  @Test
  void objbenchPassesItsChecksOnMinio() {
    assertThat(
            Client.JFS
                .command("objbench", "--storage=minio", "--big-object-size=8", "--small-objects=5")
                .with(MinioServer.shared().newBucketUrl())
                .env("ACCESS_KEY", MinioServer.ACCESS_KEY)
                .env("SECRET_KEY", MinioServer.SECRET_KEY)
                .output())
        .containsPattern("upload in parts +ok")
        .contains("Delete small");
  }

  @Test
  void bashCompletesCommandsAndOptions() {
    String script =
        """
        source <("$1" completion)
        for COMP_LINE in 'jfs warm' 'jfs mount --cache-si'; do
          read -ra COMP_WORDS <<<"$COMP_LINE"
          COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
          _complete_jfs
          echo "${COMPREPLY[@]}"
        done\
        """;

    assertThat(Command.of("bash", "-c", script, "bash", Client.JFS.program()).output())
        .isEqualTo("warmup\n--cache-size");
  }

  private static Command quota(TestVolume volume, String action, String... flags) {
    return Client.JFS.command("quota", action, volume.metaUrl(), flags);
  }
}
