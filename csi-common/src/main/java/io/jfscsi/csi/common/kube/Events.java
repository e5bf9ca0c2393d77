package io.jfscsi.csi.common.kube;

import static java.net.HttpURLConnection.HTTP_CONFLICT;

import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts a sentence where {@code kubectl describe} shows it. The same sentence is stored once for an
 * object while the event lasts. Needs only the right to create events, and never fails its caller.
 */
public final class Events {
  private static final Logger LOG = LoggerFactory.getLogger(Events.class);
  private static final int MAX_NAME_PREFIX = 200;

  private final KubernetesClient client;
  private final String component;

  public Events(KubernetesClient client, String component) {
    this.client = client;
    this.component = component;
  }

  public static ObjectReference reference(HasMetadata object) {
    return new ObjectReferenceBuilder()
        .withApiVersion(object.getApiVersion())
        .withKind(object.getKind())
        .withNamespace(object.getMetadata().getNamespace())
        .withName(object.getMetadata().getName())
        .withUid(object.getMetadata().getUid())
        .build();
  }

  public void normal(ObjectReference about, String reason, String message) {
    record(about, "Normal", reason, message);
  }

  public void warning(ObjectReference about, String reason, String message) {
    record(about, "Warning", reason, message);
  }

  private void record(ObjectReference about, String type, String reason, String message) {
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    String prefix =
        about.getName().substring(0, Math.min(about.getName().length(), MAX_NAME_PREFIX));
    var event =
        new EventBuilder()
            .withNewMetadata()
            .withNamespace(Objects.requireNonNullElse(about.getNamespace(), "default"))
            .withName(prefix + Integer.toHexString(Objects.hash(about.getUid(), reason, message)))
            .endMetadata()
            .withInvolvedObject(about)
            .withType(type)
            .withReason(reason)
            .withMessage(message)
            .withNewSource(component, "")
            .withFirstTimestamp(now)
            .withLastTimestamp(now)
            .withCount(1)
            .build();
    try {
      client.v1().events().resource(event).create();
    } catch (KubernetesClientException e) {
      if (e.getCode() != HTTP_CONFLICT) {
        LOG.warn(
            "Could not record an event on {} ({}): {}", about.getName(), message, e.getMessage());
      }
    }
  }
}
