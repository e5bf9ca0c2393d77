package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The CSI project's conformance suite, against the running controller and node plugin. */
@ExtendWith(SharedCluster.class)
class CsiSanityTest {
  @Test
  void csiSanityPasses(Sandbox box) {
    Cluster cluster = box.cluster();
    String[] controller =
        cluster
            .kubectl(
                "-n",
                Driver.NAMESPACE,
                "get",
                "pod",
                "jfs-csi-controller-0",
                "-o",
                "jsonpath={.spec.nodeName} {.metadata.uid}")
            .output()
            .split(" ", -1);
    // Below a live pod's directory, which the node plugin sees and kubelet leaves alone.
    String pod = "/var/lib/kubelet/pods/" + controller[1];
    String keys =
        "{name: %s, metaurl: '%s', storage: minio, bucket: '%s', access-key: %s, secret-key: %4$s}"
            .formatted(box.name(), box.metaUrl(), box.bucketUrl(), Cluster.MINIO_KEY);
    String secrets =
        Stream.of(
                "CreateVolume",
                "DeleteVolume",
                "ControllerValidateVolumeCapabilities",
                "ControllerExpandVolume",
                "NodePublishVolume",
                "CreateSnapshot",
                "DeleteSnapshot")
            .map(call -> call + "Secret: " + keys)
            .collect(Collectors.joining("\n"));
    cluster.onNode(controller[0], "tee", "/run/sanity.yaml").input(secrets).output();
    cluster
        .onNode(
            controller[0],
            "ln",
            "-sf",
            pod + "/volumes/kubernetes.io~empty-dir/socket/csi.sock",
            "/run/controller.sock")
        .output();

    String report =
        cluster
            .onNode(
                controller[0],
                "csi-sanity",
                "--ginkgo.no-color",
                "--csi.secrets=/run/sanity.yaml",
                "--csi.controllerendpoint=unix:///run/controller.sock",
                "--csi.endpoint=unix:///var/lib/kubelet/csi-plugins/" + Driver.NAME + "/csi.sock",
                "--csi.mountdir=" + pod + "/sanity-mount",
                "--csi.stagingdir=" + pod + "/sanity-staging")
            .output();

    assertThat(report).containsPattern("[1-9]\\d Passed \\| 0 Failed");
  }
}
