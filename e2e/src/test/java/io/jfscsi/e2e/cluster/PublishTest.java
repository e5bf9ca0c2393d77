package io.jfscsi.e2e.cluster;

import static io.jfscsi.e2e.cluster.MountedClaim.awaitEvent;
import static io.jfscsi.e2e.cluster.MountedClaim.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Command;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedCluster.class)
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class PublishTest {
  @Test
  void podsOnTwoNodesShareFilesThroughOneUnprivilegedMountPodEach(Sandbox box) {
    box.storageClass();
    box.claim("data");
    box.createPod("first", "node1", "data");
    box.createPod("second", "node1", "data");
    box.runPod("far", "node2", "data");
    box.await("pod/first", "condition=Ready");
    box.await("pod/second", "condition=Ready");
    var near = MountedClaim.of(box, "data", "node1");

    String sum =
        box.shell("first", "head -c 10000000 /dev/urandom | tee /data/file | md5sum").output();
    assertThat(box.shell("far", "md5sum </data/file").output()).isEqualTo(sum);
    assertThat(box.shell("far", "df -k /data").output()).contains(" 1048576 ");
    eventually(() ->
        assertThat(
                box.cluster()
                    .kubectl("get", "--raw", "/api/v1/nodes/node1/proxy/metrics")
                    .output()
                    .lines())
            .filteredOn(line ->
                line.startsWith("kubelet_volume_stats") && line.contains('"' + box.name() + '"'))
            .map(line -> line.replaceFirst("kubelet_volume_stats_(\\w+)\\S+", "$1"))
            .contains(
                "capacity_bytes 1.073741824e+09", "used_bytes 1.0002432e+07", "inodes_used 1"));
    assertThat(near.mounts())
        .hasSize(3)
        .allSatisfy(mount -> assertThat(mount).contains("nosuid,nodev"));

    String device = near.mounts().getFirst().split(" ", -1)[2];
    assertThat(
            box.cluster()
                .onNode("node1", "cat", "/sys/class/bdi/" + device + "/read_ahead_kb")
                .output())
        .isEqualTo("4096");

    String mountPod = near.mountPod();
    assertThat(
            near.kubectl(
                    "exec",
                    mountPod,
                    "--",
                    "sh",
                    "-c",
                    "grep CapEff /proc/1/status; ls /var/run/secrets")
                .run()
                .out())
        .isEqualTo("CapEff:\t0000000000000000\n");
    assertThat(near.kubectl("get", mountPod, "-o", "yaml").output())
        .doesNotContain(Cluster.MINIO_KEY, box.metaUrl());
    assertThat(
            near.kubectl("exec", mountPod, "--", "wget", "-qO-", "127.0.0.1:9567/metrics").output())
        .contains("pvc=\"data\"");
    assertThat(
            near.kubectl(
                    "exec",
                    near.plugin(),
                    "-c",
                    "node",
                    "--",
                    "wget",
                    "-qO-",
                    "127.0.0.1:9567/metrics")
                .output())
        .containsPattern(
            "juicefs_volume_path_health\\{pod_uid=\""
                + box.get("pod/first", ".metadata.uid")
                + ".* 1.0");

    String refusal =
        box.cluster()
            .helm("uninstall", Driver.RELEASE, "--namespace", Driver.NAMESPACE)
            .run()
            .text();
    assertThat(refusal)
        .contains("Stop the pods that use the driver first", near.volume() + " on node1");
    box.cluster()
        .run((Object[]) refusal.replaceFirst("(?s).*keep it with '([^']*)'.*", "$1").split(" "))
        .output();
    near.kubectl("delete", "pod", "jfs-csi-nothing-mounted").output();

    box.kubectl("delete", "pod", "first").output();
    assertThat(box.shell("second", "md5sum </data/file").output()).isEqualTo(sum);
    assertThat(near.mountPods()).containsExactly(mountPod);
    box.kubectl("delete", "pod", "second").output();
    near.awaitNothingLeft();
  }

  @Test
  void aStaticVolumeIsFormattedAndServesReadersGroupsAndSubPaths(Sandbox box) {
    box.staticVolume(
        "static",
        Sandbox.SECRET,
        "subPath: 'a, b/$(c)', capacity: '104857600'",
        "' --subdir = /teams , noatime '");
    box.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: writer}
        spec:
          nodeName: node1
          terminationGracePeriodSeconds: 1
          securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 2000}
          containers:
            - name: app
              image: %1$s
              volumeMounts: [{name: data, mountPath: /data}, {name: data, mountPath: /logs, subPath: logs}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: static}}]
        ---
        apiVersion: v1
        kind: Pod
        metadata: {name: reader}
        spec:
          nodeName: node1
          terminationGracePeriodSeconds: 1
          containers: [{name: app, image: "%1$s", volumeMounts: [{name: data, mountPath: /data}]}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: static, readOnly: true}}]
        """
            .formatted(Cluster.SHELL_IMAGE));
    box.await("pod/writer", "condition=Ready");
    box.await("pod/reader", "condition=Ready");
    var claim = MountedClaim.of(box, "static", "node1");

    box.shell("writer", "echo hello >/logs/today").output();
    assertThat(box.shell("reader", "cat /data/logs/today; stat -c %u:%g /data/logs/today").output())
        .isEqualTo("hello\n1000:2000");
    assertThat(box.shell("reader", "df -k /data").output()).contains(" 102400 ");
    assertThat(box.shell("reader", "touch /data/new").run().err())
        .contains("Read-only file system");
    String readerUid = box.get("pod/reader", ".metadata.uid");
    assertThat(claim.mounts())
        .filteredOn(mount -> mount.contains(readerUid))
        .singleElement()
        .asString()
        .contains(" ro,nosuid,nodev");
    assertThat(claim.mountPods()).hasSize(1);

    box.staticVolume("whole", Sandbox.SECRET, "", "");
    box.runPod("admin", "node2", "whole");
    assertThat(box.shell("admin", "cat '/data/teams/a, b/$(c)/logs/today'").output())
        .isEqualTo("hello");

    // An emptied database is not formatted over the objects of the file system that it held.
    box.apply(
        box.kubectl("apply", "view-last-applied", "secret/" + Sandbox.SECRET)
            .output()
            .replace("name: " + Sandbox.SECRET + "\n", "name: emptied\n")
            .replace(box.metaUrl(), "redis://" + box.cluster().redisAddress() + "/15"));
    box.staticVolume("emptied", "emptied", "", "");
    box.createPod("emptied", "node2", "emptied");

    // A pod with another group changes the root, and walks nothing.
    box.kubectl("replace", "--force", "-f", "-")
        .input(
            box.kubectl("apply", "view-last-applied", "pod/writer")
                .output()
                .replace("fsGroup: 2000", "fsGroup: 3000"))
        .output();
    box.await("pod/writer", "condition=Ready");
    assertThat(box.shell("writer", "stat -c %g /data /logs/today").output())
        .isEqualTo("3000\n2000");
    awaitEvent(box, "emptied", "FailedMount", "already holds objects");
  }

  @Test
  void settingsReachTheMountPodWhichStaysForItsDeleteDelay(Sandbox box) {
    box.storageClass(
        "  juicefs/mount-labels: '{team: blue}'",
        "  juicefs/mount-annotations: '{note: $(kept)}'",
        "  juicefs/mount-delete-delay: ' 5s '",
        "  juicefs/mount-image: juicedata/mount",
        "  juicefs/clean-cache: 'TRUE'");
    box.apply(
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data, annotations: {juicefs/mount-memory-limit: 700Mi, juicefs/host-path: /etc}}
        spec: {storageClassName: %s, accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}
        """
            .formatted(box.name()));
    box.runPod("app", "node1", "data");
    var claim = MountedClaim.of(box, "data", "node1");
    String mountPod = claim.mountPod();

    assertThat(claim.get(mountPod, ".metadata.labels.team")).isEqualTo("blue");
    assertThat(claim.get(mountPod, ".metadata.annotations.note")).isEqualTo("$(kept)");
    assertThat(claim.get(mountPod, ".spec.containers[0].resources.limits.memory"))
        .isEqualTo("700Mi");
    assertThat(claim.get(mountPod, ".spec.volumes[*].hostPath.path")).doesNotContain("/etc");
    awaitEvent(box, "app", "SettingIgnored", "juicefs/mount-image");
    awaitEvent(box, "app", "SettingIgnored", "juicefs/host-path");

    Command cached =
        box.cluster()
            .onNode(
                "node1", "find", "/var/jfsCache/" + claim.volume(), "-type", "f", "-size", "+90k");
    box.shell(
            "app",
            "head -c 100000 /dev/urandom >/data/file; dd if=/data/file of=/dev/null bs=1M iflag=direct")
        .output();
    eventually(() -> assertThat(cached.run().out()).isNotEmpty());
    box.kubectl("delete", "pod", "app").output();
    claim.awaitNothingLeft();
    assertThat(cached.run().out()).isEmpty();
  }

  @Test
  void theApplicationsEventsNameWhyItsVolumeDoesNotMount(Sandbox box) {
    String password = "pl@nted/pass";
    String redis = box.cluster().redisAddress();
    String closedPort = redis.replace(":6379", ":6390");
    box.kubectl(
            "create",
            "secret",
            "generic",
            "password",
            "--from-literal=name=x-y-z",
            "--from-literal=metaurl=redis://nobody:" + password + "@" + redis + "/1")
        .output();
    box.kubectl(
            "create",
            "secret",
            "generic",
            "unreachable",
            "--from-literal=name=x-y-z",
            "--from-literal=metaurl=redis://" + closedPort + "/1")
        .output();
    box.staticVolume("password", "password", "", "");
    box.staticVolume("unreachable", "unreachable", "", "");
    box.staticVolume("option", Sandbox.SECRET, "", "cache-size=plenty");
    box.staticVolume(
        "account", Sandbox.SECRET, "juicefs/mount-service-account: jfs-csi-controller", "");
    box.staticVolume("huge", Sandbox.SECRET, "juicefs/mount-memory-request: 900Ti", "");
    List<String> claims = List.of("password", "unreachable", "option", "account", "huge");
    claims.forEach(claim -> box.createPod(claim, "node2", claim));

    awaitEvent(
        box, "password", "FailedMount", "Unauthenticated", "credentials in the volume's Secret");
    awaitEvent(box, "unreachable", "FailedMount", closedPort, "this node can reach it");
    awaitEvent(box, "option", "FailedMount", "cache-size", "mountOptions");
    awaitEvent(box, "account", "FailedMount", "node.allowedServiceAccounts");
    awaitEvent(box, "huge", "FailedMount", "memory", "make room on the node");
    var refused = MountedClaim.of(box, "password", "node2");
    assertThat(
            box.kubectl("get", "events").output()
                + refused.kubectl("logs", refused.plugin(), "-c", "node").output())
        .doesNotContain("nted");

    box.kubectl("delete", "pods", "--all").output();
    claims.forEach(claim -> MountedClaim.of(box, claim, "node2").awaitNothingLeft());
  }

  @Test
  void anEphemeralVolumeComesAndGoesWithItsPodAndSaysWhenItIsFull(Sandbox box) {
    box.storageClass();
    box.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: app}
        spec:
          nodeName: node2
          terminationGracePeriodSeconds: 1
          containers: [{name: app, image: "%s", volumeMounts: [{name: data, mountPath: /data}]}]
          volumes:
            - name: data
              ephemeral:
                volumeClaimTemplate:
                  spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
        """
            .formatted(Cluster.SHELL_IMAGE, box.name()));
    box.await("pod/app", "condition=Ready");
    var claim = MountedClaim.of(box, "app-data", "node2");

    box.shell("app", "dd if=/dev/zero of=/data/all bs=1M count=1 conv=fsync").output();
    assertThat(
            box.shell("app", "dd if=/dev/zero of=/data/more bs=1M count=1 conv=fsync").run().err())
        .contains("quota");
    awaitEvent(box, "app", "VolumeFull", "raise the PVC's storage request");

    box.kubectl("delete", "pod", "app").output();
    box.await("pv/" + claim.volume(), "delete");
    claim.awaitNothingLeft();
  }
}
