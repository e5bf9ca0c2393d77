package io.jfscsi.e2e.cluster;

import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.utility.MountableFile;

/**
 * A k3s server and an agent in a local Docker engine, whose container addresses this machine can
 * reach. The sidecars' images and the snapshot controller are those that the lab builds.
 */
final class K3sCluster implements Cluster {
  private static final String K3S = "rancher/k3s:v1.34.1-k3s1";
  private static final Path TOOLS =
      Path.of(System.getenv().getOrDefault("LAB_TOOLS", "/var/tmp/jfs-lab-tools"));

  private final Rig rig = new Rig(Duration.ofHours(2));
  private final Network network = rig.closing(Network.newNetwork());
  private final String token = UUID.randomUUID().toString();
  private final Path kubeconfig = rig.folder().resolve("kubeconfig");
  private final GenericContainer<?> redis;
  private final GenericContainer<?> minio;
  private final List<GenericContainer<?>> nodes;

  K3sCluster() throws IOException {
    redis = start(container("redis:7.4", "--databases", "1024").withExposedPorts(6379));
    minio =
        start(
            container("minio/minio:RELEASE.2025-01-20T14-49-07Z", "server", "/data")
                .withExposedPorts(9000));
    GenericContainer<?> server = node("node1", "server", "--disable=traefik,metrics-server");
    String api = "https://" + addressOf(server) + ":6443";
    nodes = List.of(server, node("node2", "agent", "--server=" + api));
    String config = onNode("node1", "cat", "/etc/rancher/k3s/k3s.yaml").output();
    Files.writeString(kubeconfig, config.replace("https://127.0.0.1:6443", api));
    kubectl("wait", "--for=condition=Ready", "--timeout=2m", "node", NODES).output();
    for (String node : NODES) {
      onNode(node, "mount", "--make-rshared", "/").output();
    }
    try (Stream<Path> images = Files.list(TOOLS.resolve("images"))) {
      images.forEach(this::loadImage);
    }
    kubectl("apply", "-k", TOOLS.resolve("crd")).output();
    rig.start(
        run("snapshot-controller", "--kubeconfig", kubeconfig),
        rig.folder().resolve("snapshots.log"));
  }

  private GenericContainer<?> container(String image, String... command) {
    return new GenericContainer<>(image).withNetwork(network).withCommand(command);
  }

  private GenericContainer<?> node(String name, String... command) {
    return start(
        container(K3S, command)
            .withEnv(Map.of("K3S_NODE_NAME", name, "K3S_TOKEN", token))
            .withPrivilegedMode(true)
            .withTmpFs(Map.of("/run", "", "/var/run", ""))
            .waitingFor(Wait.forLogMessage(".*Successfully registered node.*", 1))
            .withStartupTimeout(Duration.ofMinutes(3)));
  }

  private GenericContainer<?> start(GenericContainer<?> container) {
    rig.closing(container).start();
    return container;
  }

  private static String addressOf(GenericContainer<?> container) {
    var networks = container.getContainerInfo().getNetworkSettings().getNetworks();
    return networks.values().iterator().next().getIpAddress();
  }

  @Override
  public Command run(Object... command) {
    return Command.of(command).env("KUBECONFIG", kubeconfig);
  }

  @Override
  public Command onNode(String node, Object... command) {
    return Command.of(
        "docker", "exec", "-i", nodes.get(NODES.indexOf(node)).getContainerId(), command);
  }

  @Override
  public void loadImage(Path archive) {
    for (String node : NODES) {
      nodes
          .get(NODES.indexOf(node))
          .copyFileToContainer(MountableFile.forHostPath(archive), "/image.tar");
      onNode(node, "ctr", "-n", "k8s.io", "images", "import", "/image.tar").output();
    }
  }

  @Override
  public void powerOff(String node) {
    Command.of("docker", "stop", "--time=0", nodes.get(NODES.indexOf(node)).getContainerId())
        .output();
  }

  @Override
  public void powerOn(String node) {
    Command.of("docker", "start", nodes.get(NODES.indexOf(node)).getContainerId()).output();
    onNode(node, "mount", "--make-rshared", "/").output();
  }

  @Override
  public void restartKubelet(String node) {
    org.junit.jupiter.api.Assumptions.abort(
        "the kubelet of k3s is part of its container's first process");
  }

  @Override
  public String redisAddress() {
    return addressOf(redis) + ":6379";
  }

  @Override
  public String minioAddress() {
    return addressOf(minio) + ":9000";
  }

  @Override
  public void close() {
    rig.close();
  }
}
