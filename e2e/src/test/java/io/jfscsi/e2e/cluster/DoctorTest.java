package io.jfscsi.e2e.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** {@code jfs doctor}, run from outside the cluster as an operator runs it. */
@ExtendWith(SharedCluster.class)
class DoctorTest {
  private static final String NODE = Cluster.NODES.getFirst();
  private static final String PASSWORD = "pl@nted-pa55word";

  @AutoClose final Rig rig = new Rig();

  @Test
  void followsAWorkingPodToItsStoreAndWorksOnItsMount(Sandbox box) throws IOException {
    box.storageClass("mountOptions: [writeback, upload-delay=1h]");
    box.claim("data");
    box.runPod("app", NODE, "data");
    box.shell("app", "head -c 3145728 /dev/urandom >/data/model").output();

    assertThat(doctor(box, "pod/app").output())
        .doesNotContain("FAIL")
        .containsSubsequence(
            "controller",
            "pod ",
            "Bound to",
            "directory /pvc-",
            "mount on " + NODE,
            "3.0 MiB to upload")
        .containsSubsequence("secret", "engine", "takes and returns an object", "of 1.0 GiB");
    assertThat(doctor(box, "mounts").output().lines())
        .anySatisfy(line ->
            assertThat(line)
                .containsSubsequence(NODE, box.name() + "/data", " app ", "3.0 MiB", "serving"));
    assertThat(doctor(box, "warmup", "pvc/data", "model").output())
        .containsPattern("Fetched +3.0 MiB");
    assertThat(doctor(box, "stats", "app", "--count=1").output()).contains("staged", "3.0 MiB");

    Path log = rig.folder().resolve("access.log");
    Process following = rig.start(doctor(box, "accesslog", "pvc/data"), log);
    MountedClaim.eventually(() -> {
      box.shell("app", "mkdir /data/seen && rmdir /data/seen").output();
      assertThat(Files.readString(log)).contains("mkdir", "seen");
    });
    Command.kill(following.toHandle());
    MountedClaim claim = MountedClaim.of(box, "data", NODE);
    MountedClaim.eventually(() ->
        assertThat(claim.kubectl("exec", claim.plugin(), "-c", "node", "--", "ps", "ww").output())
            .doesNotContain("profile"));

    assertThat(bundle(box, "pod/app"))
        .contains("check.txt", "/jfs-mount.log", "kind: \"PersistentVolume\"", box.name() + "/data")
        .doesNotContain(Cluster.MINIO_KEY, "not collected");
  }

  @Test
  void namesWhatKeepsAClaimPendingAndShowsNoPassword(Sandbox box) throws IOException {
    String metaUrl = box.metaUrl().replace("://", "://nobody:" + PASSWORD + "@");
    box.kubectl(
            "patch",
            "secret",
            Sandbox.SECRET,
            "-p",
            "{\"stringData\":{\"metaurl\":\"" + metaUrl + "\"}}")
        .output();
    box.storageClass();
    box.claim("data");
    MountedClaim.awaitEvent(box, "data", "ProvisioningFailed");

    Command.Result refused = doctor(box, "pvc", "data").run();
    assertThat(refused.exitCode()).isEqualTo(1);
    assertThat(refused.text())
        .containsPattern("FAIL +engine .*correct the credentials")
        .doesNotContain("pa55word");
    assertThat(bundle(box, "pvc/data")).contains("ProvisioningFailed").doesNotContain("pa55word");

    box.kubectl("delete", "secret", Sandbox.SECRET).output();
    assertThat(doctor(box, "data").run().text()).containsPattern("FAIL +secret .*does not exist");
    assertThat(doctor(box, "pod/absent").run().err())
        .hasLineCount(1)
        .contains("no pod/absent in the namespace");
  }

  private String bundle(Sandbox box, String subject) throws IOException {
    Path file = rig.folder().resolve("bundle.zip");
    doctor(box, "bundle", subject, "-o", file).output();
    var text = new StringBuilder();
    try (var zip = new ZipFile(file.toFile())) {
      for (ZipEntry entry : zip.stream().toList()) {
        text.append(entry.getName())
            .append('\n')
            .append(new String(zip.getInputStream(entry).readAllBytes(), UTF_8));
      }
    }
    return text.toString();
  }

  /** As a plugin of kubectl, which finds it on the path. */
  static Command doctor(Sandbox box, Object... arguments) {
    String path = Checkout.built("dist/bin") + ":" + System.getenv("PATH");
    return box.cluster().kubectl("jfs", arguments, "-n", box.name()).env("PATH", path);
  }
}
