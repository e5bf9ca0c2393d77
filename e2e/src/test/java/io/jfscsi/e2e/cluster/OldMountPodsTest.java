package io.jfscsi.e2e.cluster;

import static io.jfscsi.e2e.cluster.MountedClaim.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Pods that look like those of JuiceFS's driver, each with a tmpfs in place of its mount. */
@ExtendWith(SharedCluster.class)
class OldMountPodsTest {
  private static final String MOUNTS = "/var/lib/juicefs/volume/";
  private static final String POD =
      """
      ---
      apiVersion: v1
      kind: Pod
      metadata:
        name: %1$s
        labels: {app.kubernetes.io/name: juicefs-mount, stand-in: "true"}
        finalizers: [juicefs.com/finalizer]
      spec:
        nodeName: node1
        terminationGracePeriodSeconds: 1
        containers: [{name: jfs-mount, image: "%2$s", command: [sh, -c, "sleep 1d # /jfs/%1$s -o writeback"]}]
      """;

  @Test
  void oneIsRemovedOnlyWhenItHasNoBindAndNothingStaged(Sandbox box) {
    var node = new MountedClaim(box, "", "node1");
    onNode(
        box,
        """
        for old in old-staged old-bound old-idle; do
          mkdir -p $old; mount -t tmpfs $old $old; echo juicefs_staging_blocks 0 >$old/.stats
        done
        echo juicefs_staging_blocks 2 >old-staged/.stats
        mkdir -p old-user; mount --bind old-bound old-user
        """);
    try {
      // The idle one comes last, so the sweep that removes it has seen the others.
      for (String name : List.of("old-staged", "old-bound", "old-idle")) {
        node.kubectl("create", "-f", "-").input(POD.formatted(name, Cluster.SHELL_IMAGE)).output();
      }
      node.kubectl("wait", "pod/old-idle", "--for=delete", "--timeout=120s").output();
      assertThat(standIns(node, ".metadata.name")).isEqualTo("old-bound old-staged");
      assertThat(standIns(node, ".metadata.deletionTimestamp")).isEmpty();
    } finally {
      onNode(
          box, "umount old-user; rmdir old-user; echo juicefs_staging_blocks 0 >old-staged/.stats");
    }
    eventually(() -> assertThat(standIns(node, ".metadata.name")).isEmpty());
    eventually(() -> assertThat(onNode(box, "ls")).doesNotContain("old-"));
  }

  private static String standIns(MountedClaim node, String field) {
    return node.kubectl("get", "pods", "-l", "stand-in", "-o", "jsonpath={.items[*]" + field + "}")
        .output();
  }

  private static String onNode(Sandbox box, String script) {
    return box.cluster().onNode("node1", "sh", "-ec", "cd " + MOUNTS + "; " + script).output();
  }
}
