package io.jfscsi.e2e.cluster;

import static io.jfscsi.e2e.cluster.MountedClaim.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** Two faults that each take a minute, and so share it. */
@ExtendWith(SharedCluster.class)
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class LongAbsenceTest {
  private static final Duration PAST_THE_SESSION = Duration.ofSeconds(62);

  @Test
  void aMountReturnsAfterAMinuteAndADeletedNodeLeavesNoMountPod(Driver driver, Sandbox box) {
    var gate = new StartGate(box, "node1");
    driver.install("--set-json", "globalConfig.mountPodPatch=[" + gate.patch() + "]");
    try {
      gate.awaitPatch();
      box.storageClass();
      box.claim("data");
      box.createPod("lost", "node2", "data");
      box.runPod("app", "node1", "data");
      box.await("pod/lost", "condition=Ready");
      var claim = MountedClaim.of(box, "data", "node1");
      var application = BusyApplication.start(box, "app");

      gate.close();
      claim.signal(claim.mountPod(), "SIGKILL");
      Instant back = Instant.now().plus(PAST_THE_SESSION);
      deleteNode(MountedClaim.of(box, "data", "node2"));
      await().atMost(PAST_THE_SESSION.multipliedBy(2)).until(() -> Instant.now().isAfter(back));
      gate.open();

      application.awaitProgress();
      box.runPod("reader", "node2", "data");
      application.finishAndVerifyFrom("reader");
      assertThat(box.get("pod/app", ".status.containerStatuses[0].restartCount")).isEqualTo("0");
    } finally {
      gate.open();
      driver.install();
    }
  }

  private static void deleteNode(MountedClaim claim) {
    Cluster cluster = claim.box().cluster();
    assertThat(claim.mountPods()).hasSize(1);
    cluster.powerOff(claim.node());
    try {
      cluster.kubectl("delete", "node", claim.node()).output();
      claim
          .kubectl("delete", "pods", "-l", "app.kubernetes.io/component=controller", "--wait=false")
          .output();
      eventually(() -> assertThat(claim.mountPods()).isEmpty());
    } finally {
      cluster.powerOn(claim.node());
    }
  }
}
