package io.jfscsi.e2e.cluster;

import static io.jfscsi.e2e.cluster.MountedClaim.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * What only the node's disk holds reaches the object store when the node is drained or rebooted.
 */
@ExtendWith(SharedCluster.class)
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class NodeShutdownTest {
  @BeforeEach
  void claimAVolumeThatUploadsLate(Sandbox box) {
    box.storageClass("mountOptions: [writeback, upload-delay=1h, upload-limit=8]");
    box.claim("data");
  }

  @Test
  void aDrainKeepsWhatIsSavedOnTheWayOutThoughUploadsAreSlowAndThePluginRestarts(Sandbox box) {
    box.apply(
        """
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: saver}
        spec:
          selector: {matchLabels: {app: saver}}
          template:
            metadata: {labels: {app: saver}}
            spec:
              nodeSelector: {kubernetes.io/hostname: node2}
              containers:
                - name: app
                  image: %s
                  command: [sh, -c, "trap 'sleep 1; seq 500000 >/data/saved; exit' TERM; sleep 1000 & wait"]
                  volumeMounts: [{name: data, mountPath: /data}]
              volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
        """
            .formatted(Cluster.SHELL_IMAGE));
    box.kubectl("rollout", "status", "statefulset/saver").output();
    var claim = MountedClaim.of(box, "data", "node2");
    try {
      var drain =
          CompletableFuture.supplyAsync(
              box.cluster()
                      .kubectl(
                          "drain",
                          "node2",
                          "--ignore-daemonsets",
                          "--timeout=2m",
                          "--pod-selector=app.kubernetes.io/component!=controller")
                  ::output);
      // Once the pod's bind has gone, only the mount itself is left, and it is uploading.
      eventually(() -> assertThat(claim.mounts()).hasSizeLessThan(2));
      claim.kubectl("delete", claim.plugin()).output();
      drain.join();
      claim.awaitNothingLeft();
      box.runPod("reader", "node1", "data");
      box.shell("reader", "seq 500000 | cmp - /data/saved").output();
      box.kubectl("delete", "statefulset", "saver").output();
    } finally {
      box.cluster().kubectl("uncordon", "node2").output();
    }
  }

  @Test
  void afterARebootPodsGetTheirVolumesBackWithWhatWasStaged(Sandbox box) {
    box.runPod("app", "node2", "data");
    var claim = MountedClaim.of(box, "data", "node2");
    String before = claim.mountPod();
    String sum =
        box.shell("app", "head -c 1000000 /dev/urandom | tee /data/file | md5sum; sync /data/file")
            .output();

    box.cluster().powerOff("node2");
    box.cluster().powerOn("node2");

    eventually(() ->
        assertThat(box.shell("app", "md5sum </data/file").run().out().strip()).isEqualTo(sum));
    claim.successorOf(before);
    box.kubectl("delete", "pod", "app").output();
    box.runPod("reader", "node1", "data");
    assertThat(box.shell("reader", "md5sum </data/file").output()).isEqualTo(sum);
    claim.awaitNothingLeft();
  }
}
