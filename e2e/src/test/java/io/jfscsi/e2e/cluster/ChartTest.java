package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedCluster.class)
class ChartTest {
  private static final String VALUES =
      """
      networkPolicy: {enabled: true}
      test: {storageClass: %1$s}
      cacheGroups: [{name: idle, secret: %1$s-secret, replicas: 1, cacheSize: 10M}]
      storageClasses:
        - name: %1$s
          reclaimPolicy: Delete
          backend: {name: %1$s, metaurl: '%2$s', storage: minio, bucket: '%3$s', accessKey: %4$s, secretKey: %4$s, trashDays: 0}
      """;

  /** One test, because each installation takes a while. */
  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void itsClassPassesHelmTestAndNoWayOfUninstallingLosesDataOrAMount(
      Driver driver, Sandbox box, @TempDir Path folder) throws IOException {
    String values = VALUES.formatted(box.name(), box.metaUrl(), box.bucketUrl(), Cluster.MINIO_KEY);
    driver.install("--values", Files.writeString(folder.resolve("values.yaml"), values));
    MountedClaim claim;
    try {
      helm(box, "test").output();
      box.claim("data");
      box.runPod("app", "node1", "data");
      box.shell("app", "echo before >/data/file").output();
      claim = MountedClaim.of(box, "data", "node1");

      assertPoliciesSelectTheirPods(claim);
      assertUninstallIsRefusedAndCanBeCalledOff(claim);

      uninstall(box, "--no-hooks").output();
      box.shell("app", "echo after >>/data/file").output();
    } finally {
      driver.install();
    }

    box.kubectl("delete", "pod/app").output();
    claim.awaitNothingLeft();
    try {
      assertUninstallLeavesNoPod(claim);
    } finally {
      driver.install();
    }

    // The class has gone with the first release; its volume is still mounted and deleted.
    box.runPod("app", "node1", "data");
    assertThat(box.shell("app", "cat /data/file").output()).isEqualTo("before\nafter");
    box.kubectl("delete", "pod/app", "pvc/data", "--timeout=60s").output();
    box.await("pv/" + claim.volume(), "delete");
    assertThat(new StoredVolume(box).topLevel()).doesNotContain(claim.volume());
    claim.kubectl("delete", "secret", box.name() + "-secret").output();
  }

  /** The lab's network enforces no policy, so this checks only whom they select. */
  private static void assertPoliciesSelectTheirPods(MountedClaim claim) {
    String cachePod = "pod/jfs-csi-cache-idle-0";
    String mountPod = claim.mountPod();
    var policies = new NetworkPolicies(claim.box().cluster());

    assertThat(policies.guardedBy("jfs-csi"))
        .contains("pod/jfs-csi-controller-0", claim.plugin(), mountPod, cachePod);
    assertThat(policies.guardedBy("jfs-csi-cache-pods")).containsExactly(cachePod);
    assertThat(policies.guardedBy("jfs-csi-mount-pods"))
        .contains(mountPod)
        .doesNotContain(claim.plugin());
    for (String policy : List.of("jfs-csi-cache-pods", "jfs-csi-mount-pods")) {
      assertThat(policies.admittedBy(policy))
          .contains(mountPod, cachePod)
          .doesNotContain("pod/app", claim.plugin());
    }
  }

  private static void assertUninstallIsRefusedAndCanBeCalledOff(MountedClaim claim) {
    Command.Result refusal = uninstall(claim.box()).run();

    assertThat(refusal.exitCode()).isNotZero();
    assertThat(refusal.text()).contains(claim.volume() + " on node1");
    Matcher advice = Pattern.compile("'helm (.*?)'").matcher(refusal.text());
    assertThat(advice.find()).isTrue();
    claim.box().cluster().helm(List.of(advice.group(1).split(" "))).output();
    assertThat(helm(claim.box(), "history").output()).contains("deployed");
  }

  private static void assertUninstallLeavesNoPod(MountedClaim claim) {
    // Those of earlier tests may still be ending.
    MountedClaim.eventually(() -> assertThat(podsNamed(claim, "juicefs-mount")).isEmpty());

    uninstall(claim.box()).output();

    MountedClaim.eventually(() ->
        assertThat(claim.kubectl("get", "pods", "-o", "name").output()).doesNotContain("jfs-csi"));
  }

  private static String podsNamed(MountedClaim claim, String application) {
    return claim
        .kubectl("get", "pods", "-o", "name", "-l", "app.kubernetes.io/name=" + application)
        .output();
  }

  private static Command uninstall(Sandbox box, String... flags) {
    return helm(box, "uninstall").with("--cascade=foreground", "--wait", List.of(flags));
  }

  private static Command helm(Sandbox box, String verb) {
    return box.cluster().helm(verb, Driver.RELEASE, "--namespace", Driver.NAMESPACE);
  }
}
