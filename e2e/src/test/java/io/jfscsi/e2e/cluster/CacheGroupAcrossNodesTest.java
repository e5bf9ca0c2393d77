package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.e2e.fixture.Checkout;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedCluster.class)
class CacheGroupAcrossNodesTest {
  private static final String CACHE_PODS = "statefulset/jfs-csi-cache-train";

  @Test
  void mountPodsOnTwoNodesAndACachePodServeEachOther(Sandbox sandbox) {
    String groups =
        "cacheGroups=[{\"name\":\"train\",\"secret\":\"%s\",\"replicas\":1,\"cacheSize\":\"100M\",\"options\":[\"free-space-ratio=0\"]}]"
            .formatted(Sandbox.SECRET);
    // Before the first claim, so the cache pod has to wait for the file system.
    sandbox.apply(
        sandbox
            .cluster()
            .helm("template", Checkout.file("charts/jfs-csi"), "--namespace", sandbox.name())
            .with("--show-only=templates/cache-groups.yaml", "--set-json", groups)
            .output());
    sandbox.storageClass(
        "mountOptions: [cache-group=train, cache-size=100M, group-timeout=30, free-space-ratio=0]");
    sandbox.claim("data");
    Cluster.NODES.forEach(node -> sandbox.createPod(node, node, "data"));
    for (String node : Cluster.NODES) {
      sandbox.await("pod/" + node, "condition=Ready");
      await("three members")
          .atMost(Duration.ofMinutes(2))
          .pollInterval(Duration.ofSeconds(1))
          .until(() -> metric(sandbox, node, "members") == 3);
    }

    sandbox
        .shell(
            "node1",
            "cd /data; for n in $(seq 60); do head -c 100000 /dev/urandom >file$n; done; md5sum file* >sums")
        .output();
    sandbox.shell("node2", "cd /data; md5sum -c sums").output();

    assertThat(metric(sandbox, "node1", "sent_bytes")).isPositive();
    assertThat(metric(sandbox, "node2", "fallbacks")).isZero();
    assertThat(
            sandbox
                .kubectl("exec", CACHE_PODS, "--", "find", "/cache", "-name", "*_100000")
                .output())
        .isNotEmpty();
  }

  private static long metric(Sandbox sandbox, String pod, String name) {
    String script =
        "awk '$1 == \"juicefs_remotecache_%s\" {n = $2} END {print n + 0}' /data/.stats";
    return (long) Double.parseDouble(sandbox.shell(pod, script.formatted(name)).output());
  }
}
