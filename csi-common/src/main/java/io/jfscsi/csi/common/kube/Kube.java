package io.jfscsi.csi.common.kube;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;

/** Connects to the API server with the pod's service account, or else with {@code KUBECONFIG}. */
public final class Kube {
  private static final int REQUEST_TIMEOUT_MILLIS = 15_000;
  // Few, because kubelet and the CSI sidecars repeat a failed call themselves.
  private static final int RETRIES = 3;

  private Kube() {}

  public static KubernetesClient connect() {
    return new KubernetesClientBuilder()
        .editOrNewConfig()
        .withUserAgent("jfs-csi")
        .withRequestTimeout(REQUEST_TIMEOUT_MILLIS)
        .withRequestRetryBackoffLimit(RETRIES)
        .endConfig()
        .build();
  }
}
