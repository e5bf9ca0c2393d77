package io.jfscsi.csi.controller.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimTemplate;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.client.ClientContainer;
import io.jfscsi.csi.common.client.ClientPlan;
import io.jfscsi.csi.common.settings.ConfigFile;
import io.jfscsi.csi.common.settings.Placement;
import io.jfscsi.csi.controller.claims.ClaimedVolume;
import io.jfscsi.csi.controller.cluster.Pods;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * Works out a sidecar's container and settings, for the webhook and for the sidecar's Secret alike.
 */
public final class Sidecars {
  private final KubernetesClient client;
  private final SidecarSite site;
  private final ConfigFile config;

  record Design(ClientPlan plan, ClientContainer client) {}

  public Sidecars(KubernetesClient client, SidecarSite site, ConfigFile config) {
    this.client = client;
    this.site = site;
    this.config = config;
  }

  SidecarSite site() {
    return site;
  }

  /** The claim behind a pod's volume, if it has one that exists. */
  Optional<PersistentVolumeClaim> claim(Pod pod, Volume volume) {
    var claims = client.persistentVolumeClaims().inNamespace(pod.getMetadata().getNamespace());
    return Pods.claim(pod, volume).map(name -> claims.withName(name).get());
  }

  /** The claim that Kubernetes will make for an ephemeral volume, once the pod exists. */
  static PersistentVolumeClaim futureClaim(Pod pod, Volume volume) {
    PersistentVolumeClaimTemplate template = volume.getEphemeral().getVolumeClaimTemplate();
    String podName = Objects.requireNonNullElse(pod.getMetadata().getName(), "pod");
    return new PersistentVolumeClaimBuilder()
        .withSpec(template.getSpec())
        .withMetadata(template.getMetadata())
        .editOrNewMetadata()
        .withNamespace(pod.getMetadata().getNamespace())
        .withName(podName + "-" + volume.getName())
        .endMetadata()
        .build();
  }

  Optional<ClaimedVolume> volumeOf(PersistentVolumeClaim claim) throws FsException {
    return ClaimedVolume.of(client, site.driverName(), claim);
  }

  Design design(Pod pod, Sidecar sidecar, ClaimedVolume volume) throws FsException {
    // The cache's name must be known before the claim is bound, and an ephemeral claim has none
    // yet.
    boolean ephemeral =
        sidecar.source(pod).filter(source -> source.getEphemeral() != null).isPresent();
    String owner =
        pod.getMetadata().getNamespace()
            + "/"
            + (ephemeral ? "/" + sidecar.volume() : volume.claim().getMetadata().getName());
    var identity =
        new ClientPlan.Identity(
            "sidecar-" + UUID.nameUUIDFromBytes(owner.getBytes(UTF_8)),
            volume.handle(),
            sidecar.mountPoint());
    ClientPlan plan =
        ClientPlan.of(
            identity,
            volume.secret().credentials(client),
            volume.settings(),
            Placement.of(volume.claim(), Map.of()),
            config.current());
    return new Design(
        plan,
        ClientContainer.forSidecar(
            plan,
            site.image(),
            sidecar.container(),
            sidecar.secret(),
            hostDirectory(pod),
            sidecar.mountPoint()));
  }

  String hostDirectory(Pod pod) {
    return site.hostDirectory() + "/" + pod.getMetadata().getNamespace();
  }
}
