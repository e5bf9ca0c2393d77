package io.jfscsi.csi.common.kube;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.net.ConnectException;
import java.util.Objects;

/** Connects to the API server with the pod's service account, or else with {@code KUBECONFIG}. */
public final class Kube {
  private static final int REQUEST_TIMEOUT_MILLIS = 15_000;
  // Few, because kubelet and the CSI sidecars repeat a failed call themselves.
  private static final int RETRIES = 3;

  private Kube() {}

  /** Why a request failed: the API server's own words, or else the root cause. */
  public static String describe(KubernetesClientException failure) {
    if (failure.getStatus() != null && failure.getStatus().getMessage() != null) {
      return failure.getStatus().getMessage();
    }
    Throwable cause = failure;
    while (cause.getCause() != null && !(cause instanceof ConnectException)) {
      cause = cause.getCause();
    }
    return cause instanceof ConnectException
        ? "cannot connect to the API server"
        : Objects.requireNonNullElse(cause.getMessage(), cause.toString());
  }

  public static boolean isWatching(SharedIndexInformer<?> informer) {
    return !informer.stopped().toCompletableFuture().isDone();
  }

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
