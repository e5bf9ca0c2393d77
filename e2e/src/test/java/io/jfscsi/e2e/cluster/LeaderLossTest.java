package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedCluster.class)
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class LeaderLossTest {
  @Test
  void aHundredClaimsLeaveOnlyWhatIsRetainedThoughTheLeaderDiesTwice(Sandbox box) {
    var stored = new StoredVolume(box);
    box.storageClass("  secretFinalizer: 'true'");
    box.claim("source");
    box.await("pvc/source", "jsonpath={.status.phase}=Bound");

    // Every third claim is a clone.
    String manifests =
        IntStream.range(1, 100)
            .mapToObj(i ->
                box.claimManifest(
                    "claim-" + i,
                    "1Gi",
                    i % 3 == 0 ? "dataSource: {kind: PersistentVolumeClaim, name: source}" : ""))
            .collect(Collectors.joining("---\n"));
    box.apply(manifests);
    // Claims whose volumes are under way are deleted while nobody leads, and then asked for anew.
    String underWay = "--selector=csi.juicefs.com/provisioning";
    var deleted = new ArrayList<String>();
    killLeader(
        box.cluster(),
        () ->
            deleted.addAll(
                box.kubectl("delete", "pvc", underWay, "--wait=false", "-o", "name")
                    .output()
                    .lines()
                    .toList()));
    MountedClaim.eventually(() ->
        assertThat(box.kubectl("get", "pvc", "-o", "name").output().lines())
            .noneMatch(deleted::contains));
    box.apply(manifests);
    MountedClaim.eventually(
        () -> assertThat(claims(box, ".status.phase")).hasSize(100).containsOnly("Bound"));
    List<String> volumes = claims(box, ".spec.volumeName");
    MountedClaim.eventually(
        () -> assertThat(stored.topLevel()).containsExactlyInAnyOrderElementsOf(volumes));
    assertThat(box.get("secret/" + Sandbox.SECRET, ".metadata.finalizers"))
        .contains("juicefs.com/finalizer");

    List<String> retained = volumes.subList(0, 10);
    box.kubectl(
            "patch",
            "pv",
            retained,
            "--patch={\"spec\": {\"persistentVolumeReclaimPolicy\": \"Retain\"}}")
        .output();
    box.kubectl("delete", "pvc", "--all", "--wait=false").output();
    killLeader(box.cluster(), () -> {});
    MountedClaim.eventually(() ->
        assertThat(
                box.kubectl("get", "pv", "-o", "jsonpath={.items[*].metadata.name}")
                    .output()
                    .split(" "))
            .filteredOn(volumes::contains)
            .containsExactlyInAnyOrderElementsOf(retained));
    box.kubectl("delete", "pv", retained, "--timeout=60s").output();

    assertThat(stored.topLevel()).containsExactlyInAnyOrderElementsOf(retained);
    assertThat(stored.redis("hlen", "dirQuota")).isEqualTo("10");
    MountedClaim.eventually(() ->
        assertThat(
                box.kubectl(
                        "get",
                        "secrets",
                        "-o",
                        "jsonpath={.items[*].metadata['name','finalizers']}")
                    .output())
            .isEqualTo(Sandbox.SECRET));
  }

  private static List<String> claims(Sandbox box, String field) {
    return List.of(
        box.kubectl("get", "pvc", "-o", "jsonpath={.items[*]" + field + "}").output().split(" "));
  }

  /** Its provisioner stays frozen until the other replica leads: restarted, it would resume. */
  private static void killLeader(Cluster cluster, Runnable meanwhile) {
    Supplier<String> holder =
        () -> ofDriver(cluster, "lease/csi-juicefs-com", ".spec.holderIdentity");
    String leader = holder.get();
    String node = ofDriver(cluster, "pod/" + leader, ".spec.nodeName");
    String container = ".status.containerStatuses[?(@.name=='%s')].containerID";
    String provisioner = ofDriver(cluster, "pod/" + leader, container.formatted("provisioner"));
    String controller = ofDriver(cluster, "pod/" + leader, container.formatted("controller"));
    cluster.signal(node, provisioner, "STOP");
    try {
      cluster.signal(node, controller, "KILL");
      meanwhile.run();
      MountedClaim.eventually(() -> assertThat(holder.get()).isNotEqualTo(leader));
    } finally {
      cluster.signal(node, provisioner, "KILL");
    }
  }

  private static String ofDriver(Cluster cluster, String object, String jsonPath) {
    return cluster
        .kubectl("-n", Driver.NAMESPACE, "get", object, "-o", "jsonpath={" + jsonPath + "}")
        .output();
  }
}
