package io.jfscsi.csi.controller.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Pod;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.metrics.MountStats;
import io.jfscsi.csi.controller.cluster.Pods;
import io.jfscsi.csi.controller.sidecar.Sidecar;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One client of a volume: a mount pod, or a sidecar in an application's pod.
 *
 * @param shell a container that sees the mount at {@code path}; none if the node has no plugin
 */
record LiveMount(Pod client, String claim, List<Pod> users, @Nullable Shell shell, String path) {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  /** The mounts through which these pods use a bound claim, and any mount pod that nobody uses. */
  static List<LiveMount> of(Installation driver, String volume, String claim, List<Pod> pods) {
    String claimName = claim.substring(claim.indexOf('/') + 1);
    List<LiveMount> mounts = new ArrayList<>();
    List<Pod> withoutSidecar = new ArrayList<>();
    for (Pod pod : pods) {
      if (Pods.hasEnded(pod) || !Pods.claims(pod).contains(claimName)) {
        continue;
      }
      Sidecar.serving(pod, claimName)
          .ifPresentOrElse(
              sidecar ->
                  mounts.add(
                      new LiveMount(
                          pod,
                          claim,
                          List.of(pod),
                          new Shell(driver.api, pod, sidecar.container()),
                          sidecar.mountPoint())),
              () -> withoutSidecar.add(pod));
    }
    for (Pod client : driver.mountPods()) {
      if (Installation.volumeOf(client).equals(volume)) {
        // A mount pod does not see the mount that it serves; the node plugin does.
        Optional<Pod> plugin = driver.pluginOn(Pods.node(client)).filter(Pods::isReady);
        mounts.add(
            new LiveMount(
                client,
                claim,
                withoutSidecar.stream()
                    .filter(pod -> Pods.node(pod).equals(Pods.node(client)))
                    .toList(),
                plugin.map(pod -> new Shell(driver.api, pod, "node")).orElse(null),
                plugin.map(LiveMount::mountDirectory).orElse("") + "/" + volume));
      }
    }
    return mounts;
  }

  private static String mountDirectory(Pod plugin) {
    return String.join("", Pods.flag(plugin, "--mount-dir"));
  }

  String node() {
    return Pods.node(client);
  }

  /** Asks the client through the mount, as an application would. */
  MountStats stats() throws FsException, InterruptedException {
    var out = new ByteArrayOutputStream();
    run(List.of("stats", "--raw", path), out, PATIENCE);
    return MountStats.parse(out.toString(UTF_8));
  }

  void run(List<String> arguments, OutputStream out, Duration limit)
      throws FsException, InterruptedException {
    if (shell == null) {
      throw new FsException(Errno.EIO, "no node plugin is ready on " + node());
    }
    shell.stream(arguments, out, limit);
  }
}
