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
    box.createPod("reader", "node2", "data");
    box.runPod("app", "node1", "data");
    box.await("pod/reader", "condition=Ready");
    claim = MountedClaim.of(box, "data", "node1");
    application = BusyApplication.start(box, "app");
  }

  @Test
  void throughCrashesDeletionsRestartsAndANewSecret() {
    String first = claim.mountPod();
    claim.killWorker(first);
    application.awaitProgress();
    assertThat(claim.mountPods()).containsExactly(first);

    replacedAfter(pod -> claim.signal(pod, "SIGKILL"));
    awaitEvent(box, "app", "TakenOver", "had ended");

    var far = MountedClaim.of(box, "data", "node2");
    String farPod = far.mountPod();
    replacedAfter(pod -> claim.kubectl("delete", pod, farPod).output());
    far.successorOf(farPod);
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

    box.cluster().restartKubelet("node1");
    eventually(() -> assertThat(box.shell("app", "true").run().exitCode()).isZero());
    application.awaitProgress();
    application.finishAndVerifyFrom("reader");
    assertThat(claim.mounts()).hasSize(2);
    box.kubectl("delete", "pods", "--all").output();
    claim.awaitNothingLeft();
  }

  @Test
  void throughAnUpgradeAFrozenClientAndAMountPodThatCannotStart(Driver driver) {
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
          "image.tag=next,node.abortAfter=10s",
          "--set-json",
          """
          globalConfig.mountPodPatch=[{"pvcSelector": {"matchStorageClassName": "%s", "matchLabels": {"broken": "yes"}},
            "initContainers": [{"name": "absent", "image": "absent", "imagePullPolicy": "Never"}]}]\
          """
              .formatted(box.name()));
      String upgraded = claim.successorOf(original);
      assertThat(claim.get(upgraded, ".spec.containers[0].image")).isEqualTo("jfs-csi:next");
      application.awaitProgress();

      // A restarted plugin learns which pods to tell of events when kubelet publishes again.
      claim.republish("app");
      replacedAfter(pod -> claim.signal(pod, "SIGSTOP"));
      awaitEvent(box, "app", "MountPodStuck");
      box.kubectl("label", "pvc", "data", "broken=yes").output();
      replacedAfter(pod -> claim.kubectl("delete", pod).output());
      awaitEvent(box, "app", "TakeOverFailed", "ErrImageNeverPull");
      application.finishAndVerifyFrom("reader");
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
}
