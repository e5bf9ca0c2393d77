package io.jfscsi.csi.controller.sidecar;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.jfscsi.csi.common.kube.Events;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.controller.cluster.Changes;
import io.jfscsi.csi.controller.cluster.Loop;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;

/** Runs the webhook, renews its certificate, and watches the pods that it has changed. */
public final class SidecarMode implements AutoCloseable {
  // Soon enough after a chart upgrade has emptied the caBundle.
  private static final Duration CERTIFICATE_CHECK = Duration.ofSeconds(30);
  // A claim's binding may change no pod and no PV, so it is also looked for.
  private static final Duration CLAIM_CHECK = Duration.ofSeconds(2);

  private final WebhookServer server;
  private final SharedIndexInformer<Pod> pods;
  private final Loop renewal;
  private final Loop supply;

  public SidecarMode(
      KubernetesClient client,
      String namespace,
      int port,
      Sidecars sidecars,
      PersistentVolumes volumes,
      Events events)
      throws IOException, GeneralSecurityException {
    var keeper = new CertificateKeeper(client, namespace);
    server =
        new WebhookServer(
            new InetSocketAddress(port),
            keeper.refresh(Instant.now()),
            new Admission(sidecars)::review);
    renewal =
        new Loop(
            "renew the webhook's certificate",
            CERTIFICATE_CHECK,
            () -> server.serve(keeper.refresh(Instant.now())));
    pods = client.pods().inAnyNamespace().withLabel(Injection.DONE, "true").inform();
    var secrets = new SidecarSecrets(client, sidecars, events);
    supply =
        new Loop(
            "give sidecars their settings",
            CLAIM_CHECK,
            () -> secrets.reconcile(pods.getStore().list()));
    pods.addEventHandler(Changes.any(_ -> supply.wake()));
    volumes.onChange(_ -> supply.wake());
  }

  public boolean isWatching() {
    return Kube.isWatching(pods);
  }

  @Override
  public void close() {
    renewal.close();
    supply.close();
    pods.close();
    server.close();
  }
}
