package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedCluster.class)
class ChartTest {
  @Test
  void itsClassPassesHelmTestAndUninstallingKeepsDataSecretAndMounts(
      Driver driver, Sandbox box, @TempDir Path folder) throws IOException {
    Cluster cluster = box.cluster();
    Path values =
        Files.writeString(
            folder.resolve("values.yaml"),
            """
            networkPolicy: {enabled: true}
            test: {storageClass: %1$s}
            storageClasses:
              - name: %1$s
                reclaimPolicy: Delete
                backend: {name: %1$s, metaurl: '%2$s', storage: minio, bucket: '%3$s', accessKey: %4$s, secretKey: %4$s, trashDays: 0}
            """
                .formatted(box.name(), box.metaUrl(), box.bucketUrl(), Cluster.MINIO_KEY));
    driver.install("--values", values);
    try {
      cluster
          .helm("test", Driver.RELEASE, "--namespace", Driver.NAMESPACE, "--timeout=120s")
          .output();
      box.claim("data");
      box.runPod("app", "node1", "data");
      box.shell("app", "echo before >/data/file").output();
      var claim = MountedClaim.of(box, "data", "node1");

      // The lab's network enforces no policy, so this checks only whom the policies select.
      String ours =
          claim
              .get("networkpolicy/jfs-csi", ".spec.podSelector.matchExpressions[0].values[*]")
              .replace(' ', ',');
      assertThat(
              claim
                  .kubectl(
                      "get", "pods", "-o", "name", "-l", "app.kubernetes.io/name in (" + ours + ")")
                  .output()
                  .lines())
          .contains("pod/jfs-csi-controller-0", claim.plugin(), claim.mountPod());

      cluster
          .helm(
              "uninstall",
              Driver.RELEASE,
              "--namespace",
              Driver.NAMESPACE,
              "--no-hooks",
              "--cascade=foreground",
              "--wait")
          .output();
      assertThat(box.shell("app", "echo after >>/data/file; cat /data/file").output())
          .isEqualTo("before\nafter");
      claim.kubectl("get", "secret", box.name() + "-secret").output();
    } finally {
      driver.install();
    }

    // The class has gone with the first release; its volume is still unmounted and deleted.
    var claim = MountedClaim.of(box, "data", "node1");
    box.kubectl("delete", "pod/app", "pvc/data", "--timeout=60s").output();
    claim.awaitNothingLeft();
    box.await("pv/" + claim.volume(), "delete");
    assertThat(new StoredVolume(box).topLevel()).doesNotContain(claim.volume());
    claim.kubectl("delete", "secret", box.name() + "-secret").output();
  }
}
