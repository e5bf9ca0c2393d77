package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Command;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What the API server lets the node plugin of node1 do. Requests that it allows are dry runs. */
@ExtendWith(SharedCluster.class)
class NodeRightsTest {
  private static final String MOUNT_POD =
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: trial, labels: {app.kubernetes.io/name: juicefs-mount}}
      spec:
        nodeName: node1
        serviceAccountName: jfs-csi-mount
        containers: [{name: jfs-mount, image: jfs-csi, env: []}]
        volumes: []
      """;

  @Test
  void itCreatesOnlyMountPodsOnItsNodeAndReachesNoSecret(Cluster cluster) {
    String plugin =
        cluster
            .kubectl(
                "-n",
                Driver.NAMESPACE,
                "get",
                "pods",
                "-l",
                "app.kubernetes.io/component=node",
                "--field-selector=spec.nodeName=node1",
                "-o",
                "jsonpath={.items[0].metadata.name}")
            .output();
    String token =
        cluster
            .kubectl(
                "-n",
                Driver.NAMESPACE,
                "create",
                "token",
                "jfs-csi-node",
                "--bound-object-kind=Pod",
                "--bound-object-name=" + plugin)
            .output();
    String server =
        cluster.kubectl("config", "view", "-o", "jsonpath={.clusters[0].cluster.server}").output();
    Function<String, Command> asPlugin =
        arguments ->
            cluster.kubectl(
                "--kubeconfig=/dev/null",
                "--insecure-skip-tls-verify",
                "--server=" + server,
                "--token=" + token,
                "-n",
                Driver.NAMESPACE,
                arguments.split(" "));
    UnaryOperator<String> create =
        yaml -> asPlugin.apply("create --dry-run=server -f -").input(yaml).run().text();

    assertThat(create.apply(MOUNT_POD)).contains("pod/trial created");
    assertThat(create.apply(MOUNT_POD.replace("node1", "node2"))).contains("its own node");
    assertThat(create.apply(MOUNT_POD.replace("juicefs-mount", "other")))
        .contains("only touch mount pods");
    assertThat(create.apply(MOUNT_POD.replace("jfs-csi-mount", "jfs-csi-controller")))
        .contains("allowedServiceAccounts");
    assertThat(
            create.apply(
                MOUNT_POD.replace("volumes: []", "volumes: [{name: v, secret: {secretName: s}}]")))
        .contains("allowedSecrets");
    assertThat(create.apply(MOUNT_POD.replace("env: []", "envFrom: [{secretRef: {name: s}}]")))
        .contains("allowedSecrets");
    assertThat(asPlugin.apply("delete pod jfs-csi-controller-0 --dry-run=server").run().text())
        .contains("only touch");
    for (String right : List.of("get secrets", "list secrets", "create pods --subresource=exec")) {
      assertThat(asPlugin.apply("auth can-i " + right).run().out()).startsWith("no");
    }
  }
}
