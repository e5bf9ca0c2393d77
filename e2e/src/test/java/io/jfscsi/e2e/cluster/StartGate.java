package io.jfscsi.e2e.cluster;

import static io.jfscsi.e2e.cluster.MountedClaim.eventually;
import static org.assertj.core.api.Assertions.assertThat;

/** While it is closed, the new mount pods of a sandbox's class wait in an init container. */
record StartGate(Sandbox box, String node) {
  /** The entry of {@code mountPodPatch} that puts the gate in their way. */
  String patch() {
    return """
    {"pvcSelector": {"matchStorageClassName": "%s"},
     "volumes": [{"name": "gate", "hostPath": {"path": "%s", "type": "DirectoryOrCreate"}}],
     "initContainers": [{"name": "gate", "image": "%s", "volumeMounts": [{"name": "gate", "mountPath": "/gate"}],
       "command": ["sh", "-c", "while [ -e /gate/closed ]; do usleep 200000; done"]}]}\
    """
        .formatted(box.name(), directory(), Cluster.SHELL_IMAGE);
  }

  /** Returns once the node's plugin can read a ConfigMap that holds the patch. */
  void awaitPatch() {
    var any = new MountedClaim(box, "", node);
    String plugin = any.plugin();
    eventually(() -> {
      // Kubelet refreshes a pod's files every minute, and whenever the pod changes.
      any.kubectl("annotate", "--overwrite", plugin, "refresh=" + System.nanoTime()).output();
      assertThat(
              any.kubectl("exec", plugin, "-c", "node", "--", "cat", "/etc/jfs-csi/config.yaml")
                  .run()
                  .out())
          .contains(directory());
    });
  }

  void close() {
    box.cluster().onNode(node, "mkdir", "-p", directory() + "/closed").output();
  }

  void open() {
    box.cluster().onNode(node, "rm", "-rf", directory() + "/closed").output();
  }

  private String directory() {
    return "/run/gate-of-" + box.name() + ".d";
  }
}
