package io.jfscsi.csi.node.pod;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.jfscsi.core.handover.ClientSettings;
import java.nio.file.Path;
import java.util.List;

/**
 * All that it takes to start a volume's client. When two launches differ, a take-over is due.
 *
 * @param podJson the mount pod without its name and its socket's directory
 * @param notices sentences for events, about settings that have no effect
 */
public record Launch(
    String podJson,
    ClientSettings settings,
    Shape shape,
    long deleteDelayMillis,
    boolean writeback,
    List<String> notices) {
  static final KubernetesSerialization JSON = new KubernetesSerialization();

  /** What a take-over cannot change, because the kernel or open files depend on it. */
  public record Shape(String fileSystem, String directory, List<String> kernelFlags) {}

  public boolean startsSameClientAs(Launch other) {
    return podJson.equals(other.podJson) && settings.equals(other.settings);
  }

  public Pod pod(String name, Path socketDirectory) {
    Pod pod = JSON.unmarshal(podJson, Pod.class);
    pod.getMetadata().setName(name);
    pod.getSpec().getVolumes().getFirst().getHostPath().setPath(socketDirectory.toString());
    return pod;
  }
}
