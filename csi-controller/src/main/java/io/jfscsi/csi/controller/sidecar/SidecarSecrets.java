package io.jfscsi.csi.controller.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.csi.common.client.ClientContainer;
import io.jfscsi.csi.common.kube.Events;
import io.jfscsi.csi.controller.claims.ClaimedVolume;
import io.jfscsi.csi.controller.cluster.Loop;
import io.jfscsi.csi.controller.cluster.Pods;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives each sidecar its settings, in a Secret that goes with its pod. Kubelet holds a pod back
 * until its Secrets exist, which is how a sidecar waits for its claim to be bound.
 */
final class SidecarSecrets {
  private static final String TYPE = "csi.juicefs.com/generated";
  private static final Duration REFRESH = Duration.ofMinutes(10);

  private final KubernetesClient client;
  private final Sidecars sidecars;
  private final Events events;
  private final Map<String, Instant> freshUntilByPod = new HashMap<>();

  SidecarSecrets(KubernetesClient client, Sidecars sidecars, Events events) {
    this.client = client;
    this.sidecars = sidecars;
    this.events = events;
  }

  /** One thread calls this. One pod's trouble goes to that pod's events, and holds up no other. */
  void reconcile(List<Pod> pods) {
    Instant now = Instant.now();
    freshUntilByPod
        .keySet()
        .retainAll(
            pods.stream().map(pod -> pod.getMetadata().getUid()).collect(Collectors.toSet()));
    for (Pod pod : pods) {
      String uid = pod.getMetadata().getUid();
      if (freshUntilByPod.getOrDefault(uid, now).isAfter(now)
          || pod.isMarkedForDeletion()
          || Pods.hasEnded(pod)) {
        continue;
      }
      try {
        if (supply(pod)) {
          freshUntilByPod.put(uid, now.plus(REFRESH));
        }
      } catch (FsException | KubernetesClientException e) {
        if (!Loop.isLostRace(e)) {
          events.warning(
              Events.reference(pod), "SidecarNotConfigured", String.valueOf(e.getMessage()));
        }
      }
    }
  }

  /** False while a claim is not bound. */
  private boolean supply(Pod pod) throws FsException {
    // Anyone can label a pod. Credentials go only where an administrator has labelled the
    // namespace.
    Namespace namespace = client.namespaces().withName(pod.getMetadata().getNamespace()).require();
    if (!"true".equals(namespace.getMetadata().getLabels().get("juicefs.com/enable-injection"))) {
      throw new FsException(
          Errno.EPERM, "sidecars need the namespace label juicefs.com/enable-injection=true");
    }
    boolean complete = true;
    for (Sidecar sidecar : Sidecar.of(pod)) {
      Optional<PersistentVolumeClaim> claim = boundClaim(pod, sidecar);
      complete &= claim.isPresent();
      Optional<ClaimedVolume> volume =
          claim.isEmpty() ? Optional.empty() : sidecars.volumeOf(claim.get());
      if (volume.isPresent()) {
        ClientSettings settings = sidecars.design(pod, sidecar, volume.get()).client().settings();
        store(pod, sidecar, settings.withGroup(groupOf(pod, sidecar)));
      }
    }
    return complete;
  }

  private static @Nullable Integer groupOf(Pod pod, Sidecar sidecar) {
    PodSecurityContext security = pod.getSpec().getSecurityContext();
    return security == null || security.getFsGroup() == null || sidecar.isReadOnlyIn(pod)
        ? null
        : Integer.valueOf(security.getFsGroup().intValue());
  }

  /** A claim can name any PV. Only Kubernetes's binding shows that it is the claim's. */
  private Optional<PersistentVolumeClaim> boundClaim(Pod pod, Sidecar sidecar) {
    return sidecar
        .source(pod)
        .flatMap(volume -> sidecars.claim(pod, volume))
        .filter(claim -> "Bound".equals(claim.getStatus().getPhase()));
  }

  private void store(Pod pod, Sidecar sidecar, ClientSettings settings) {
    var data =
        Map.of(
            ClientContainer.SETTINGS_KEY,
            Base64.getEncoder().encodeToString(settings.toJson().getBytes(UTF_8)));
    var secrets = client.secrets().inNamespace(pod.getMetadata().getNamespace());
    Secret present = secrets.withName(sidecar.secret()).get();
    if (present == null) {
      Secret secret =
          new SecretBuilder()
              .withType(TYPE)
              .withData(data)
              .withNewMetadata()
              .withNamespace(pod.getMetadata().getNamespace())
              .withName(sidecar.secret())
              .endMetadata()
              .build();
      secret.addOwnerReference(pod);
      secrets.resource(secret).create();
    } else if (TYPE.equals(present.getType())
        && present.hasOwnerReferenceFor(pod)
        && !data.equals(present.getData())) {
      present.setData(data);
      secrets.resource(present).update();
    }
  }
}
