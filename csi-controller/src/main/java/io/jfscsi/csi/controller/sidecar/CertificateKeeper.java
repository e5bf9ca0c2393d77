package io.jfscsi.csi.controller.sidecar;

import static java.net.HttpURLConnection.HTTP_CONFLICT;

import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.WebhookClientConfig;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.security.GeneralSecurityException;
import java.time.Instant;

/** Keeps the certificates in a Secret that all replicas share, and the API server trusting them. */
final class CertificateKeeper {
  /** The name of the Service, the Secret and the webhook configuration. */
  private static final String NAME = "jfs-csi-webhook";

  private static final int ATTEMPTS = 5;

  private final KubernetesClient client;
  private final String namespace;

  CertificateKeeper(KubernetesClient client, String namespace) {
    this.client = client;
    this.namespace = namespace;
  }

  /** Renews what is due, and returns the certificate to serve. */
  Certificates.Pair refresh(Instant now) throws GeneralSecurityException {
    for (int attempt = 1; ; attempt++) {
      try {
        Certificates certificates = renew(now);
        publish(certificates.caBundle());
        return certificates.serving(now);
      } catch (KubernetesClientException e) {
        // A conflict means that another replica wrote first; the next attempt adopts its work.
        if (e.getCode() != HTTP_CONFLICT || attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private Certificates renew(Instant now) throws GeneralSecurityException {
    Secret secret = client.secrets().inNamespace(namespace).withName(NAME).require();
    Certificates renewed =
        Certificates.fromSecret(secret.getData()).renewed(NAME + "." + namespace + ".svc", now);
    if (!renewed.toSecret().equals(secret.getData())) {
      secret.setData(renewed.toSecret());
      client.resource(secret).update();
    }
    return renewed;
  }

  private void publish(String caBundle) {
    var configurations = client.admissionRegistration().v1().mutatingWebhookConfigurations();
    var configuration = configurations.withName(NAME).require();
    WebhookClientConfig target = configuration.getWebhooks().getFirst().getClientConfig();
    if (!caBundle.equals(target.getCaBundle())) {
      target.setCaBundle(caBundle);
      configurations.resource(configuration).update();
    }
  }
}
