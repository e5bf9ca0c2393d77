package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Checkout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** No node runs the node plugin during these tests. */
@ExtendWith(SharedCluster.class)
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class SidecarModeTest {
  private static final String EXAMPLE = "--namespace=sidecar-example";

  @BeforeAll
  static void withoutNodePlugin(Driver driver) {
    driver.install("--set", "node.nodeSelector.absent=everywhere,networkPolicy.enabled=true");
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
  void theUnboundClaimsOfOnePodOutliveTheirClientsAndLeaveNothing(Sandbox box) {
    box.kubectl("label", "namespace", box.name(), "juicefs.com/enable-injection=true").output();
    box.storageClass(
        "  pathPattern: ${.node.name}-${.pvc.name}", "volumeBindingMode: WaitForFirstConsumer");
    box.claim("one");
    box.claim("two");
    box.apply(
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %1$s}
        spec:
          storageClassName: %1$s-static
          accessModes: [ReadWriteMany]
          capacity: {storage: 1Gi}
          csi:
            driver: csi.juicefs.com
            volumeHandle: %1$s
            nodePublishSecretRef: {namespace: %1$s, name: jfs}
            volumeAttributes: {subPath: static}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %1$s-static}
        provisioner: kubernetes.io/no-provisioner
        volumeBindingMode: WaitForFirstConsumer
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: static}
        spec: {storageClassName: %1$s-static, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
        """
            .formatted(box.name()));
    box.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: app}
        spec:
          nodeSelector: {kubernetes.io/hostname: node2}
          securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000}
          containers:
            - name: app
              image: %s
              volumeMounts: [{name: one, mountPath: /data}, {name: two, mountPath: /two}, {name: static, mountPath: /static}]
          volumes:
            - {name: one, persistentVolumeClaim: {claimName: one}}
            - {name: two, persistentVolumeClaim: {claimName: two, readOnly: true}}
            - {name: static, persistentVolumeClaim: {claimName: static}}
        """
            .formatted(Cluster.SHELL_IMAGE));
    box.await("pod/app", "condition=Ready");
    assertThat(
            box.shell(
                    "app",
                    "echo saved | tee /data/file >/static/file; stat -c %g /data/file /static/file /two")
                .output()
                .lines())
        .containsExactly("2000", "2000", "0");
    assertThat(box.shell("app", "touch /two/file").run().text()).contains("Read-only file system");
    assertThat(new StoredVolume(box).topLevel())
        .containsExactlyInAnyOrder("node2-one", "node2-two", "static");
    assertThat(new NetworkPolicies(box.cluster()).admittedBy("jfs-csi-cache-pods"))
        .contains("pod/app");
    assertTheDoctorReachesBothSidecars(box);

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

  private static void assertTheDoctorReachesBothSidecars(Sandbox box) {
    assertThat(DoctorTest.doctor(box, "pod/app").output())
        .doesNotContain("FAIL", "not checked")
        .containsSubsequence(
            "/node2-one", "/app answers", "takes and returns", "/node2-two", "/app answers");
    assertThat(DoctorTest.doctor(box, "mounts").output())
        .contains(box.name() + "/one", box.name() + "/two");
    assertThat(DoctorTest.doctor(box, "warmup", "pvc/one").output()).contains("Fetched");
  }
}
