package io.jfscsi.csi.node.pod;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.jfscsi.core.handover.ClientSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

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

  /**
   * What a take-over cannot change, because the kernel, open files or staged blocks depend on it.
   *
   * @param features the switches whose effect the kernel remembers
   * @param staging the caches, if blocks wait there for upload
   */
  public record Shape(
      String fileSystem,
      String directory,
      List<String> kernelFlags,
      List<String> features,
      Set<String> staging) {}

  /**
   * For settings that have served before: they need no set-up, which an outage of the store would
   * fail.
   */
  public Launch repeated() {
    var environment = new TreeMap<>(settings.env());
    environment.put("JFS_NO_CHECK_OBJECT_STORAGE", "1");
    var bare =
        new ClientSettings(
            settings.metaUrl(), settings.name(), Map.of(), settings.mount(), environment, 0);
    return new Launch(podJson, bare, shape, deleteDelayMillis, writeback, notices);
  }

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
