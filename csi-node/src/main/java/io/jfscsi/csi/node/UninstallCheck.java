package io.jfscsi.csi.node;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.node.pod.MountPods;
import java.util.List;

/** Fails while a volume is mounted, because without the node plugin nothing could unmount it. */
public final class UninstallCheck {
  private static final int MAX_NAMED = 20;

  private UninstallCheck() {}

  /** Takes the driver's namespace and name, and the command that calls the uninstall off. */
  public static void main(String[] args) {
    List<String> mounted;
    try (KubernetesClient api = Kube.connect()) {
      mounted = MountPods.inUse(api, args[0], args[1]);
    }
    if (!mounted.isEmpty()) {
      System.err.printf(
          "Stop the pods that use the driver first, or keep it with '%s'. Still mounted (%d): %s%n",
          args[2], mounted.size(), String.join(", ", mounted.stream().limit(MAX_NAMED).toList()));
    }
    System.exit(mounted.isEmpty() ? 0 : 1);
  }
}
