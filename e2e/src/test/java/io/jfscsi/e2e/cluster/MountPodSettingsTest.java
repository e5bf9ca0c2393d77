package io.jfscsi.e2e.cluster;

import static io.jfscsi.e2e.cluster.MountedClaim.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedCluster.class)
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class MountPodSettingsTest {
  private static final String LOCAL_DISK =
      """
      ---
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: %1$s}
      spec:
        storageClassName: %1$s
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        hostPath: {path: /var/lib/disks/%1$s, type: DirectoryOrCreate}
      """;

  /** Where the node keeps the cache of each claim. */
  private static final Map<String, String> CACHES =
      Map.of(
          "emptydir", "/var/lib/kubelet/pods/*/volumes/kubernetes.io~empty-dir/*",
          "pvc", "/var/lib/disks/*-claimed",
          "ephemeral", "/var/lib/disks/*-ephemeral");

  @Test
  void aChangedConfigMapMovesLiveMountsTwoAtATimeAndEachKindOfCacheFills(
      Driver driver, Sandbox box) {
    var gate = new StartGate(box, "node1");
    String disks =
        LOCAL_DISK.formatted(box.name() + "-claimed")
            + LOCAL_DISK.formatted(box.name() + "-ephemeral")
            + """
            ---
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: %1$s, namespace: %2$s}
            spec: {storageClassName: %1$s-claimed, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
            """
                .formatted(box.name(), Driver.NAMESPACE);
    box.cluster().kubectl("apply", "-f", "-").input(disks).output();
    try {
      List<MountedClaim> claims = startApplication(box);
      List<String> before = claims.stream().map(MountedClaim::mountPod).toList();
      String plugin = claims.getFirst().plugin();

      gate.close();
      driver.install(
          "--set-json", "globalConfig.mountPodPatch=[" + gate.patch() + "," + caches(box) + "]");
      gate.awaitPatch();
      claims.getFirst().republish("app");
      Callable<Long> moving =
          () -> claims.stream().filter(claim -> claim.mountPods().size() > 1).count();
      await()
          .atMost(Duration.ofMinutes(2))
          .during(Duration.ofSeconds(2))
          .until(moving, count -> count == 2);
      gate.open();

      for (MountedClaim claim : claims) {
        claim.successorOf(before.get(claims.indexOf(claim)));
      }
      assertThat(claims.getFirst().plugin()).isEqualTo(plugin);
      CACHES.forEach((claim, place) -> {
        box.shell(
                "app",
                "cd /%s; seq 50000 >file; dd if=file of=/dev/null bs=1M iflag=direct"
                    .formatted(claim))
            .output();
        String blocks =
            "find %s/%s -path '*/chunks/*' -type f"
                .formatted(place, MountedClaim.of(box, claim, "node1").volume());
        eventually(() ->
            assertThat(box.cluster().onNode("node1", "sh", "-c", blocks).run().out())
                .as(claim)
                .isNotEmpty());
      });
      box.kubectl("delete", "pod/app").output();
      claims.forEach(MountedClaim::awaitNothingLeft);
    } finally {
      gate.open();
      box.cluster().kubectl("delete", "--wait=false", "-f", "-").input(disks).output();
      driver.install();
    }
  }

  @Test
  void readOnlyManyServesReadersOnTwoNodesAndAMountPodGetsATokenIfAsked(
      Driver driver, Sandbox box) {
    driver.install("--set", "node.allowedServiceAccounts={default}");
    try {
      box.staticVolume("source", Sandbox.SECRET, "juicefs/mount-service-account: default", "");
      box.runPod("writer", "node1", "source");
      box.shell("writer", "echo shared >/data/file").output();
      box.staticVolume("shared", Sandbox.SECRET, "", "", "ReadOnlyMany");
      Cluster.NODES.forEach(node -> box.createPod(node, node, "shared"));

      var source = MountedClaim.of(box, "source", "node1");
      String token = "/var/run/secrets/kubernetes.io/serviceaccount/token";
      source.kubectl("exec", source.mountPod(), "--", "test", "-s", token).output();
      for (String reader : Cluster.NODES) {
        box.await("pod/" + reader, "condition=Ready");
        assertThat(box.shell(reader, "cat /data/file").output()).isEqualTo("shared");
        assertThat(box.shell(reader, "rm /data/file").run().err())
            .contains("Read-only file system");
      }
    } finally {
      driver.install();
    }
  }

  private static List<MountedClaim> startApplication(Sandbox box) {
    box.storageClass();
    CACHES.keySet().forEach(box::claim);
    box.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: app}
        spec:
          nodeSelector: {kubernetes.io/hostname: node1}
          terminationGracePeriodSeconds: 1
          containers:
            - name: app
              image: %s
              volumeMounts: [{name: a, mountPath: /emptydir}, {name: b, mountPath: /pvc}, {name: c, mountPath: /ephemeral}]
          volumes:
            - {name: a, persistentVolumeClaim: {claimName: emptydir}}
            - {name: b, persistentVolumeClaim: {claimName: pvc}}
            - {name: c, persistentVolumeClaim: {claimName: ephemeral}}
        """
            .formatted(Cluster.SHELL_IMAGE));
    box.await("pod/app", "condition=Ready");
    return CACHES.keySet().stream().map(claim -> MountedClaim.of(box, claim, "node1")).toList();
  }

  private static String caches(Sandbox box) {
    return """
    {"pvcSelector": {"matchName": "emptydir"}, "cacheDirs": [{"type": "EmptyDir", "sizeLimit": "1Gi"}]},
    {"pvcSelector": {"matchName": "pvc"}, "cacheDirs": [{"type": "PVC", "name": "%1$s"}]},
    {"pvcSelector": {"matchName": "ephemeral"},
     "cacheDirs": [{"type": "Ephemeral", "storage": "1Gi", "storageClassName": "%1$s-ephemeral"}]}\
    """
        .formatted(box.name());
  }
}
