package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Checkout;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** No node runs the node plugin during these tests. */
@ExtendWith(SharedCluster.class)
class SidecarModeTest {
  private static final String EXAMPLE = "--namespace=sidecar-example";

  @BeforeAll
  static void withoutNodePlugin(Driver driver) {
    driver.install("--set", "node.nodeSelector.absent=everywhere");
    MountedClaim.eventually(() ->
        assertThat(
                driver
                    .cluster()
                    .kubectl(
                        "get", "pods", "-A", "-l", "app.kubernetes.io/component=node", "-o", "name")
                    .output())
            .isEmpty());
  }

  @AfterAll
  static void withNodePlugin(Driver driver) {
    driver.install();
  }

  @Test
  void theExampleJobsInitContainerUsesTheVolumeAndTheJobCompletes(Sandbox box) throws IOException {
    Cluster cluster = box.cluster();
    Path example = Checkout.file("examples/sidecar.yaml");
    Examples.in(box);
    try {
      cluster.kubectl("apply", "-f", example).output();
      cluster
          .kubectl(EXAMPLE, "wait", "job/report", "--for=condition=Complete", "--timeout=120s")
          .output();

      assertThat(cluster.kubectl(EXAMPLE, "logs", "job/report", "--container=report").output())
          .startsWith("prepared")
          .contains("JuiceFS:examples", " 1048576 ");
    } finally {
      cluster.kubectl("delete", "--wait=false", "-f", example).output();
    }
  }

  @Test
  void twoUnboundClaimsOfOnePodOutliveTheirClientsAndLeaveNothing(Sandbox box) {
    box.kubectl("label", "namespace", box.name(), "juicefs.com/enable-injection=true").output();
    box.storageClass(
        "  pathPattern: ${.node.name}-${.pvc.name}", "volumeBindingMode: WaitForFirstConsumer");
    box.claim("one");
    box.claim("two");
    box.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: app}
        spec:
          nodeSelector: {kubernetes.io/hostname: node2}
          containers: [{name: app, image: "%s", volumeMounts: [{name: one, mountPath: /data}, {name: two, mountPath: /two}]}]
          volumes:
            - {name: one, persistentVolumeClaim: {claimName: one}}
            - {name: two, persistentVolumeClaim: {claimName: two, readOnly: true}}
        """
            .formatted(Cluster.SHELL_IMAGE));
    box.await("pod/app", "condition=Ready");
    box.shell("app", "echo saved >/data/file").output();
    assertThat(box.shell("app", "touch /two/file").run().text()).contains("Read-only file system");
    assertThat(new StoredVolume(box).topLevel())
        .containsExactlyInAnyOrder("node2-one", "node2-two");

    box.kubectl(
            "exec",
            "app",
            "--container=jfs-mount",
            "--",
            "sh",
            "-ec",
            "kill -KILL $(cat /proc/1/task/*/children)")
        .output();
    assertThat(box.shell("app", "cat /data/file").output()).isEqualTo("saved");
    assertThat(box.kubectl("logs", "app", "--container=jfs-mount").output())
        .contains("the serving process has ended");

    box.cluster()
        .signal(
            "node2", box.get("pod/app", ".status.initContainerStatuses[0].containerID"), "KILL");
    box.await("pod/app", "jsonpath={.status.initContainerStatuses[0].restartCount}=1");
    MountedClaim.eventually(
        () -> assertThat(box.shell("app", "cat /data/file").run().out()).isEqualTo("saved\n"));

    box.kubectl("delete", "pod/app").output();
    assertThat(
            box.cluster()
                .onNode("node2", "ls", "/var/lib/juicefs/volume-sidecars/" + box.name())
                .output())
        .isEmpty();
    MountedClaim.eventually(() ->
        assertThat(box.kubectl("get", "secrets", "-o", "name").output())
            .isEqualTo("secret/" + Sandbox.SECRET));
  }
}
