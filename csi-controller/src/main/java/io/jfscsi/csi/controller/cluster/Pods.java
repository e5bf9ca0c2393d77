package io.jfscsi.csi.controller.cluster;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a pod's spec and status say. */
public final class Pods {
  private Pods() {}

  public static String name(HasMetadata object) {
    return object.getMetadata().getNamespace() + "/" + object.getMetadata().getName();
  }

  public static String node(Pod pod) {
    return Objects.requireNonNullElse(pod.getSpec().getNodeName(), "");
  }

  /** The values that the chart gave a flag of the pod's first container. */
  public static List<String> flag(Pod pod, String name) {
    return pod.getSpec().getContainers().getFirst().getArgs().stream()
        .filter(argument -> argument.startsWith(name + "="))
        .map(argument -> argument.substring(name.length() + 1))
        .toList();
  }

  public static boolean isReady(Pod pod) {
    return pod.getStatus().getConditions().stream()
        .anyMatch(condition ->
            condition.getType().equals("Ready") && condition.getStatus().equals("True"));
  }

  public static boolean hasEnded(Pod pod) {
    return List.of("Succeeded", "Failed").contains(pod.getStatus().getPhase());
  }

  /** The phase, with the reasons why the pod or its containers do not run. */
  public static String state(Pod pod) {
    PodStatus status = pod.getStatus();
    Stream<String> containers =
        Stream.concat(
                status.getInitContainerStatuses().stream(), status.getContainerStatuses().stream())
            .map(ContainerStatus::getState)
            .filter(Objects::nonNull)
            .flatMap(state ->
                Stream.of(
                    state.getWaiting() == null ? "" : state.getWaiting().getReason(),
                    state.getTerminated() == null ? "" : state.getTerminated().getReason()));
    return Stream.concat(Stream.of(status.getPhase(), status.getReason()), containers)
        .filter(word -> word != null && !word.isEmpty())
        .distinct()
        .collect(Collectors.joining(", "));
  }

  public static List<String> claims(Pod pod) {
    return pod.getSpec().getVolumes().stream()
        .flatMap(volume -> claim(pod, volume).stream())
        .distinct()
        .toList();
  }

  public static Optional<String> claim(Pod pod, Volume volume) {
    return volume.getEphemeral() != null
        ? Optional.of(pod.getMetadata().getName() + "-" + volume.getName())
        : Optional.ofNullable(volume.getPersistentVolumeClaim())
            .map(source -> source.getClaimName());
  }
}
