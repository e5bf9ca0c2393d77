package io.jfscsi.csi.node.pod;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.jfscsi.core.linux.MountTable;
import io.jfscsi.csi.node.host.Binds;
import io.jfscsi.csi.node.host.FuseCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes the mount pods of JuiceFS's own driver, once they have no binds and nothing staged. */
public final class UpstreamPods {
  private static final Logger LOG = LoggerFactory.getLogger(UpstreamPods.class);
  private static final Pattern MOUNT_POINT = Pattern.compile(" /jfs/([\\w][\\w.-]*)");
  private static final Pattern NOTHING_STAGED = Pattern.compile("(?m)^juicefs_staging_blocks 0$");
  private static final Pattern REFERENCE = Pattern.compile("juicefs-[0-9a-f]{55}");
  private static final Pattern POD_IN_TARGET =
      Pattern.compile("/[^/]+/volumes/kubernetes\\.io~csi/.*");

  private final MountPods pods;
  private final Path mountDirectory;
  private final FuseCalls calls;

  public UpstreamPods(MountPods pods, Path mountDirectory, FuseCalls calls) {
    this.pods = pods;
    this.mountDirectory = mountDirectory;
    this.calls = calls;
  }

  /** Asks the API server nothing unless there is a pod to remove. */
  public void sweep() {
    for (Pod pod : pods.upstreams()) {
      try {
        sweep(pod);
      } catch (IOException | RuntimeException e) {
        LOG.warn(
            "Left JuiceFS's mount pod {} in place: {}",
            pod.getMetadata().getName(),
            e.getMessage());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return;
      }
    }
  }

  private void sweep(Pod pod) throws IOException, InterruptedException {
    String command = String.join(" ", pod.getSpec().getContainers().getFirst().getCommand());
    Matcher named = MOUNT_POINT.matcher(command);
    if (!named.find() || (pod.isMarkedForDeletion() && pod.getFinalizers().isEmpty())) {
      return;
    }
    Path point = hostDirectoryOf(pod).orElse(mountDirectory).resolve(named.group(1));
    List<MountTable.Mount> table = MountTable.read();
    if (isInUse(pod, point, table)) {
      return;
    }
    boolean writeback = Pattern.compile("\\bwriteback\\b").matcher(command).find();
    if (writeback
        && (MountTable.devicesAt(point, table).isEmpty()
            || !NOTHING_STAGED.matcher(calls.read(point.resolve(".stats"))).find())) {
      return;
    }
    pods.deleteUpstream(pod);
    Binds.remove(point);
    LOG.info(
        "Removed JuiceFS's mount pod {}, which nothing uses any more", pod.getMetadata().getName());
  }

  /** That driver's {@code jfsMountDir}, which need not be ours. */
  static Optional<Path> hostDirectoryOf(Pod pod) {
    List<String> names =
        pod.getSpec().getContainers().getFirst().getVolumeMounts().stream()
            .filter(mount -> mount.getMountPath().equals("/jfs"))
            .map(VolumeMount::getName)
            .toList();
    return pod.getSpec().getVolumes().stream()
        .filter(volume -> names.contains(volume.getName()) && volume.getHostPath() != null)
        .map(volume -> Path.of(volume.getHostPath().getPath()))
        .findFirst();
  }

  /** The pod's mount may be out of this plugin's sight, so its annotated targets count too. */
  static boolean isInUse(Pod pod, Path point, List<MountTable.Mount> table) {
    Set<String> devices = MountTable.devicesAt(point, table);
    return table.stream()
            .anyMatch(mount -> devices.contains(mount.device()) && !mount.point().equals(point))
        || pod.getMetadata().getAnnotations().entrySet().stream()
            .filter(entry -> REFERENCE.matcher(entry.getKey()).matches())
            .anyMatch(entry -> !isGone(Path.of(entry.getValue()), table));
  }

  /**
   * A target that exists unbound belongs to a publish that may still run. Of one below another
   * {@code kubeletDir}, nothing is known.
   */
  private static boolean isGone(Path target, List<MountTable.Mount> table) {
    Path podsDirectory = Path.of(POD_IN_TARGET.matcher(target.toString()).replaceFirst(""));
    return MountTable.devicesAt(target, table).isEmpty()
        && Files.notExists(target)
        && Files.exists(podsDirectory);
  }
}
