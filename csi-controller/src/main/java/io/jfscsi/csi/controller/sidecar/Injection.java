package io.jfscsi.csi.controller.sidecar;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPortBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.client.ClientContainer;
import io.jfscsi.csi.common.client.ClientPlan;
import io.jfscsi.csi.common.settings.PodPatch;
import io.jfscsi.csi.controller.claims.ClaimedVolume;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Gives a new pod a sidecar for each of the driver's claims. The claims stay among the pod's
 * volumes, where they still steer the scheduler and are kept from deletion; kubelet mounts no
 * volume that no container uses. Safe to repeat after another webhook has added containers.
 */
final class Injection {
  static final String DONE = "done.sidecar.juicefs.com/inject";

  private final Sidecars designs;
  private final Pod pod;
  private final PodSpec spec;
  private final List<String> warnings = new ArrayList<>();

  Injection(Sidecars designs, Pod pod) {
    this.designs = designs;
    this.pod = pod;
    this.spec = pod.getSpec();
  }

  List<String> warnings() {
    return warnings;
  }

  /** Changes the pod, and tells whether it has sidecars. */
  boolean apply() throws FsException {
    List<Sidecar> sidecars = Sidecar.of(pod);
    for (Volume volume : List.copyOf(spec.getVolumes())) {
      boolean claims = volume.getPersistentVolumeClaim() != null || volume.getEphemeral() != null;
      if (claims
          && sidecars.stream().noneMatch(sidecar -> sidecar.volume().equals(volume.getName()))) {
        consider(volume, sidecars);
      }
    }
    if (sidecars.isEmpty()) {
      return false;
    }
    sidecars.forEach(this::redirectMounts);
    List<String> ours = sidecars.stream().map(Sidecar::container).toList();
    spec.getInitContainers()
        .sort(
            Comparator.comparing(
                container -> ours.stream().noneMatch(name -> belongsTo(container, name))));
    Sidecar.record(pod, sidecars);
    pod.getMetadata().getLabels().put(DONE, "true");
    return true;
  }

  private static boolean belongsTo(Container container, String sidecar) {
    return container.getName().equals(sidecar)
        || container.getName().startsWith(sidecar + "-init-");
  }

  private void consider(Volume volume, List<Sidecar> sidecars) throws FsException {
    try {
      Optional<ClaimedVolume> claimed =
          designs.volumeOf(
              volume.getEphemeral() == null
                  ? designs
                      .claim(pod, volume)
                      .orElseThrow(() ->
                          new FsException(
                              Errno.ENOENT, "its PVC does not exist; create that first"))
                  : Sidecars.futureClaim(pod, volume));
      if (claimed.isPresent()) {
        Sidecar sidecar = Sidecar.create(volume.getName(), sidecars.size());
        add(sidecar, designs.design(pod, sidecar, claimed.get()));
        sidecars.add(sidecar);
      }
    } catch (FsException e) {
      String message =
          "the volume '" + volume.getName() + "' cannot get a sidecar: " + e.getMessage();
      if (e.errno() != Errno.ENOENT || !designs.site().nodePlugin()) {
        throw new FsException(e.errno(), message, e);
      }
      warnings.add(message);
    }
  }

  private void add(Sidecar sidecar, Sidecars.Design design) throws FsException {
    Container container = design.client().container();
    PodPatch patch = design.plan().patch();
    if (patch.resourcePercentages() != null) {
      List<Container> served =
          spec.getContainers().stream().filter(app -> !mountsOf(app, sidecar).isEmpty()).toList();
      container.setResources(
          Shares.apply(patch.resourcePercentages(), served, container.getResources()));
    }
    if (sidecar.index() == 0 && !Boolean.TRUE.equals(spec.getHostNetwork())) {
      container
          .getPorts()
          .add(
              new ContainerPortBuilder()
                  .withName("jfs-metrics")
                  .withContainerPort(ClientContainer.METRICS_PORT)
                  .build());
    }
    for (Container first : patch.initContainers()) {
      spec.getInitContainers()
          .add(first.edit().withName(sidecar.container() + "-init-" + first.getName()).build());
    }
    spec.getInitContainers().add(container);
    // Two sidecars may both bring a volume of the ConfigMap's.
    design.client().volumes().stream()
        .filter(volume -> !spec.getVolumes().contains(volume))
        .forEach(spec.getVolumes()::add);
    spec.getVolumes()
        .add(
            new VolumeBuilder()
                .withName(sidecar.mountVolume())
                .withNewHostPath(
                    designs.hostDirectory(pod) + "/" + sidecar.id(), "DirectoryOrCreate")
                .build());
    warnings.addAll(design.plan().notices());
    for (String setting : ignoredSettings(design.plan())) {
      warnings.add(
          "%s has no effect on the sidecar of the volume '%s'"
              .formatted(setting, sidecar.volume()));
    }
  }

  /** What only the node plugin or a mount pod can honour. */
  private static List<String> ignoredSettings(ClientPlan plan) {

    Map<String, Boolean> isSet =
        Map.of(
            "juicefs/mount-service-account", plan.volume().serviceAccount() != null,
            "juicefs/mount-labels", !plan.volume().labels().isEmpty(),
            "juicefs/mount-annotations", !plan.volume().annotations().isEmpty(),
            "mountPodPatch.labels", !plan.patch().labels().isEmpty(),
            "mountPodPatch.annotations", !plan.patch().annotations().isEmpty());
    return isSet.keySet().stream().filter(isSet::get).sorted().toList();
  }

  private void redirectMounts(Sidecar sidecar) {
    boolean readOnly = sidecar.isReadOnlyIn(pod);
    Stream.concat(spec.getInitContainers().stream(), spec.getContainers().stream())
        .flatMap(container -> mountsOf(container, sidecar).stream())
        .forEach(mount -> {
          mount.setName(sidecar.mountVolume());
          if (readOnly) {
            mount.setReadOnly(true);
          }
          // So that the mount of a restarted sidecar reaches the container. Kubernetes forbids it
          // beside recursiveReadOnly.
          if (mount.getMountPropagation() == null && mount.getRecursiveReadOnly() == null) {
            mount.setMountPropagation("HostToContainer");
          }
        });
  }

  private static List<VolumeMount> mountsOf(Container container, Sidecar sidecar) {
    return container.getVolumeMounts().stream()
        .filter(mount -> mount.getName().equals(sidecar.volume()))
        .toList();
  }
}
