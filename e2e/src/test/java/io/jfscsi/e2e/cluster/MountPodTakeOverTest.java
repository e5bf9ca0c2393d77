package io.jfscsi.e2e.cluster;

import static io.jfscsi.e2e.cluster.MountedClaim.awaitEvent;
import static io.jfscsi.e2e.cluster.MountedClaim.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** An application that never stops writing sees no error, whatever happens to the driver. */
@ExtendWith(SharedCluster.class)
class MountPodTakeOverTest {
  private Sandbox box;
  private MountedClaim claim;
  private BusyApplication application;

  @BeforeEach
  void startAnApplication(Sandbox sandbox) {
    box = sandbox;
    box.storageClass();
    box.claim("data");
    box.runPod("app", "node1", "data");
    claim = MountedClaim.of(box, "data", "node1");
    application = BusyApplication.start(box, "app");
  }

  @Test
  void throughCrashesDeletionsRestartsAndANewSecret() {
    replacedAfter(pod -> claim.signal(pod, "SIGKILL"));
    awaitEvent(box, "app", "TakenOver", "had ended");
    replacedAfter(pod -> claim.kubectl("delete", pod).output());
    awaitEvent(box, "app", "TakenOver", "was deleted");

    String untouched = claim.mountPod();
    claim.kubectl("delete", claim.plugin()).output();
    application.awaitProgress();
    claim.kubectl("rollout", "status", "daemonset/jfs-csi-node").output();
    assertThat(claim.mountPods()).containsExactly(untouched);
    // Only a plugin that got the descriptors back can do this.
    replacedAfter(pod -> claim.signal(pod, "SIGKILL"));

    String working = claim.mountPod();
    changeSecret("metaurl", box.metaUrl().replace("//", "//nobody:wrong@"));
    awaitEvent(box, "app", "TakeOverFailed", "credentials");
    assertThat(claim.mountPod()).isEqualTo(working);
    replacedAfter(_ -> changeSecret("metaurl", box.metaUrl() + "?read-timeout=31s"));

    verify();
    box.cluster().restartKubelet("node1");
    eventually(() ->
        assertThat(box.shell("app", "echo again >/data/latest; cat /data/latest").run().out())
            .isEqualTo("again\n"));
    box.kubectl("delete", "pod", "app").output();
    claim.awaitNothingLeft();
  }

  @Test
  void throughAnUpgradeAndAConfigMapWhoseMountPodCannotStart(Driver driver) {
    String original = claim.mountPod();
    String image = claim.get(original, ".spec.containers[0].image");
    for (String node : Cluster.NODES) {
      box.cluster()
          .onNode(
              node,
              "ctr",
              "-n",
              "k8s.io",
              "images",
              "tag",
              "--force",
              "docker.io/library/" + image,
              "docker.io/library/jfs-csi:next")
          .output();
    }
    try {
      driver.install(
          "--set",
          "image.tag=next",
          "--set-json",
          """
          globalConfig.mountPodPatch=[{"pvcSelector": {"matchStorageClassName": "%s", "matchLabels": {"broken": "yes"}},
            "initContainers": [{"name": "absent", "image": "absent", "imagePullPolicy": "Never"}]}]\
          """
              .formatted(box.name()));
      String upgraded = claim.successorOf(original);
      assertThat(claim.get(upgraded, ".spec.containers[0].image")).isEqualTo("jfs-csi:next");
      application.awaitProgress();

      claim.republish("app");
      box.kubectl("label", "pvc", "data", "broken=yes").output();
      replacedAfter(pod -> claim.kubectl("delete", pod).output());
      awaitEvent(box, "app", "TakeOverFailed", "ErrImageNeverPull");
      verify();
      box.kubectl("delete", "pods", "--all").output();
    } finally {
      driver.install();
    }
  }

  private void replacedAfter(Consumer<String> fault) {
    String pod = claim.mountPod();
    fault.accept(pod);
    claim.successorOf(pod);
    application.awaitProgress();
  }

  private void changeSecret(String key, String value) {
    box.kubectl(
            "patch",
            "secret",
            Sandbox.SECRET,
            "-p",
            "{\"stringData\": {\"%s\": \"%s\"}}".formatted(key, value))
        .output();
    claim.republish("app");
  }

  private void verify() {
    box.runPod("reader", "node2", "data");
    application.finishAndVerifyFrom("reader");
  }
}
