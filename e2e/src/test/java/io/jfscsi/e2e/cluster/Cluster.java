package io.jfscsi.e2e.cluster;

import io.jfscsi.e2e.fixture.Command;
import java.nio.file.Path;
import java.util.List;

/** A Kubernetes cluster of two nodes, with a Redis and a MinIO that its pods can reach. */
public interface Cluster extends AutoCloseable {
  List<String> NODES = List.of("node1", "node2");

  /** On every node: a shell, the usual commands, and a default command that only waits. */
  String SHELL_IMAGE = "lab/busybox:1";

  /** MinIO's access key, and also its secret key. */
  String MINIO_KEY = "minioadmin";

  /**
   * A program of this machine, with the cluster's kubeconfig, on a network that reaches the API
   * server, Redis and MinIO.
   */
  Command run(Object... command);

  /** A program inside a node, which sees its mounts and processes. */
  Command onNode(String node, Object... command);

  void loadImage(Path archive);

  void powerOff(String node);

  /** Does not wait for the node's pods. */
  void powerOn(String node);

  void restartKubelet(String node);

  /** Host and port of a Redis with 1024 databases. */
  String redisAddress();

  String minioAddress();

  default Command kubectl(Object... arguments) {
    return run("kubectl", arguments);
  }

  /** Signals every process of a container, given by its ID in the pod's status. */
  default void signal(String node, String containerId, String signal) {
    onNode(
            node,
            "ctr",
            "-n",
            "k8s.io",
            "tasks",
            "kill",
            "--all",
            "--signal",
            signal,
            containerId.replace("containerd://", ""))
        .output();
  }

  default Command helm(Object... arguments) {
    return run("helm", arguments);
  }

  @Override
  void close();
}
