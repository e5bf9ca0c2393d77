package io.jfscsi.csi.node.pod;

import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads from a mount pod's status why it will not serve. */
public final class PodTrouble {
  private static final Set<String> PASSING = Set.of("ContainerCreating", "PodInitializing");

  private PodTrouble() {}

  public static Optional<String> of(Pod pod) {
    PodStatus status = pod.getStatus();
    if (status == null) {
      return Optional.empty();
    }
    if ("Failed".equals(status.getPhase()) && status.getReason() != null) {
      return Optional.of(
          "was refused or evicted by the node ("
              + status.getReason()
              + ": "
              + lastLine(status.getMessage())
              + "); make room on the node, or lower juicefs/mount-*-request");
    }
    Stream<ContainerStatus> failedInit =
        status.getInitContainerStatuses().stream()
            .filter(init ->
                init.getState() == null
                    || init.getState().getTerminated() == null
                    || init.getState().getTerminated().getExitCode() != 0);
    return Stream.concat(failedInit, status.getContainerStatuses().stream())
        .map(ContainerStatus::getState)
        .filter(Objects::nonNull)
        .map(PodTrouble::of)
        .flatMap(Optional::stream)
        .findFirst();
  }

  private static Optional<String> of(ContainerState state) {
    var ended = state.getTerminated();
    if (ended != null) {
      return Optional.of(
          "OOMKilled".equals(ended.getReason())
              ? "ran out of memory; raise juicefs/mount-memory-limit"
              : "exited with code "
                  + ended.getExitCode()
                  + " ("
                  + lastLine(ended.getMessage())
                  + ")");
    }
    var waiting = state.getWaiting();
    if (waiting == null || waiting.getReason() == null || PASSING.contains(waiting.getReason())) {
      return Optional.empty();
    }
    return Optional.of(
        "cannot start ("
            + waiting.getReason()
            + ": "
            + lastLine(waiting.getMessage())
            + "); check the driver's image and the ConfigMap's mountPodPatch");
  }

  private static String lastLine(@Nullable String text) {
    return text == null || text.isBlank() ? "no message" : text.strip().lines().toList().getLast();
  }
}
