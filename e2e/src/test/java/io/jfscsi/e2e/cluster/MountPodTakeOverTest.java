package io.jfscsi.e2e.cluster;

import static io.jfscsi.e2e.cluster.MountedClaim.awaitEvent;
import static io.jfscsi.e2e.cluster.MountedClaim.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** An application that never stops writing sees no error, whatever happens to the driver. */
@ExtendWith(SharedCluster.class)
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class MountPodTakeOverTest {
  private static final String WORKER_ENDED = "the serving process has ended";

  private Sandbox box;
  private MountedClaim claim;
  private BusyApplication application;

  @BeforeEach
  void startAnApplication(Sandbox sandbox) {
    box = sandbox;
    box.storageClass("  juicefs/mount-memory-limit: 256Mi");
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
    box.shell(
            "app",
            "for i in $(seq 40); do dd if=/dev/zero of=/data/load$i bs=1M count=8 conv=fsync & all=\"$all $!\"; done; for p in $all; do wait $p; done")
        .output();
    assertThat(claim.kubectl("logs", first).output()).doesNotContain(WORKER_ENDED);
    claim.killWorker(first);
    application.awaitProgress();
    assertThat(claim.mountPods()).containsExactly(first);
    assertThat(claim.kubectl("logs", first).output()).contains(WORKER_ENDED);

    replacedAfter(claim::exhaustMemory);
    awaitEvent(box, "app", "TakenOver", "had ended");

    var far = MountedClaim.of(box, "data", "node2");
    String farPod = far.mountPod();
    replacedAfter(pod -> claim.kubectl("delete", pod, farPod).output());
    far.successorOf(farPod);
    awaitEvent(box, "app", "TakenOver", "was deleted");

    String untouched = claim.mountPod();
    restartPluginBetweenABindAndItsAnswer();
    application.awaitProgress();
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
    var gate = new StartGate(box, "node1");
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
          globalConfig.mountPodPatch=[%s,
            {"pvcSelector": {"matchStorageClassName": "%s", "matchLabels": {"broken": "yes"}},
            "initContainers": [{"name": "absent", "image": "absent", "imagePullPolicy": "Never"}]}]\
          """
              .formatted(gate.patch(), box.name()));
      String upgraded = claim.successorOf(original);
      assertThat(claim.get(upgraded, ".spec.containers[0].image")).isEqualTo("jfs-csi:next");
      application.awaitProgress();

      replacedAfter(pod -> claim.signal(pod, "SIGSTOP"));
      awaitEvent(box, "app", "MountPodStuck");
      box.kubectl("label", "pvc", "data", "broken=yes").output();
      replacedAfter(pod -> claim.kubectl("delete", pod).output());
      awaitEvent(box, "app", "TakeOverFailed", "ErrImageNeverPull");
      application.finishAndVerifyFrom("reader");

      // If no mount pod starts at all, callers get an error by the deadline, on this node only.
      gate.close();
      claim.signal(claim.mountPod(), "SIGKILL");
      assertThat(box.shell("app", "touch /data/late").run().err())
          .containsPattern("connection abort|not connected");
      awaitEvent(box, "app", "MountLost", "10 s");
      box.shell("reader", "touch /data/late").output();
      gate.open();
      box.kubectl("delete", "pods", "--all").output();
      claim.awaitNothingLeft();
    } finally {
      gate.open();
      driver.install();
    }
  }

  /** Kubelet hears of a failure though the bind is in place, and publishes again. */
  private void restartPluginBetweenABindAndItsAnswer() {
    String plugin = claim.plugin();
    claim.signal(plugin, "SIGSTOP");
    try {
      box.createPod("late", "node1", "data");
      String target =
          "/var/lib/kubelet/pods/%s/volumes/kubernetes.io~csi/%s/mount"
              .formatted(box.get("pod/late", ".metadata.uid"), claim.volume());
      box.cluster().onNode("node1", "mkdir", "-p", target).output();
      box.cluster()
          .onNode("node1", "mount", "--bind", "/var/lib/juicefs/volume/" + claim.volume(), target)
          .output();
    } finally {
      claim.kubectl("delete", plugin, "--grace-period=1").output();
    }
    box.await("pod/late", "condition=Ready");
    assertThat(claim.mounts()).hasSize(3);
    box.shell("late", "test -s /data/log").output();
    box.kubectl("delete", "pod/late").output();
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
