package io.jfscsi.csi.controller.sidecar;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Volume;
import io.jfscsi.csi.common.client.ClientContainer;
import io.jfscsi.csi.controller.cluster.Pods;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One volume's client in one pod.
 *
 * @param volume the pod's volume that names the claim
 * @param id names the mount point on the node and the Secret with the client's settings
 */
public record Sidecar(String volume, int index, String id) {
  private static final String ANNOTATION = "csi.juicefs.com/sidecars";
  private static final Pattern ENTRY = Pattern.compile("([a-z0-9-]+)=([0-9a-f]{32})");

  static Sidecar create(String volume, int index) {
    return new Sidecar(volume, index, UUID.randomUUID().toString().replace("-", ""));
  }

  /** Those that the pod's annotation lists. Its author may have written that. */
  public static List<Sidecar> of(Pod pod) {
    List<Sidecar> sidecars = new ArrayList<>();
    Matcher entry = ENTRY.matcher(pod.getMetadata().getAnnotations().getOrDefault(ANNOTATION, ""));
    while (entry.find()) {
      sidecars.add(new Sidecar(entry.group(1), sidecars.size(), entry.group(2)));
    }
    sidecars.removeIf(sidecar ->
        pod.getSpec().getInitContainers().stream()
            .noneMatch(container -> container.getName().equals(sidecar.container())));
    return sidecars;
  }

  /** The one that serves this claim to the pod. */
  public static Optional<Sidecar> serving(Pod pod, String claim) {
    return of(pod).stream()
        .filter(sidecar ->
            sidecar
                .source(pod)
                .flatMap(volume -> Pods.claim(pod, volume))
                .equals(Optional.of(claim)))
        .findFirst();
  }

  static void record(Pod pod, List<Sidecar> sidecars) {
    pod.getMetadata()
        .getAnnotations()
        .put(
            ANNOTATION,
            sidecars.stream()
                .map(sidecar -> sidecar.volume + "=" + sidecar.id)
                .collect(Collectors.joining(",")));
  }

  public String container() {
    return ClientContainer.NAME + (index == 0 ? "" : "-" + index);
  }

  /** The pod's volume that shows the mount. */
  String mountVolume() {
    return container() + "-data";
  }

  String secret() {
    return "jfs-sidecar-" + id;
  }

  public String mountPoint() {
    return ClientContainer.SIDECAR_DIRECTORY + "/" + id;
  }

  boolean isReadOnlyIn(Pod pod) {
    return source(pod)
        .map(Volume::getPersistentVolumeClaim)
        .map(claim -> claim.getReadOnly())
        .orElse(false);
  }

  Optional<Volume> source(Pod pod) {
    return pod.getSpec().getVolumes().stream()
        .filter(found -> found.getName().equals(volume))
        .findFirst();
  }
}
