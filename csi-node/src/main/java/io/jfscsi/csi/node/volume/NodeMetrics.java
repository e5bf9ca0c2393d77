package io.jfscsi.csi.node.volume;

import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.Collection;

/** What happens to the node's mounts. */
public final class NodeMetrics {
  final Counter takeOvers;
  final Counter failedTakeOvers;
  final Counter aborts;

  private final PrometheusRegistry registry;

  public NodeMetrics(PrometheusRegistry registry) {
    this.registry = registry;
    takeOvers =
        Counter.builder()
            .name("juicefs_csi_takeovers")
            .help("Live mounts that moved to a new mount pod")
            .labelNames("reason")
            .register(registry);
    for (Keeper.Reason reason : Keeper.Reason.values()) {
      takeOvers.initLabelValues(reason.label());
    }
    failedTakeOvers =
        Counter.builder()
            .name("juicefs_csi_takeover_failures")
            .help("New mount pods that did not take over")
            .register(registry);
    aborts =
        Counter.builder()
            .name("juicefs_csi_aborted_mounts")
            .help("Mounts that were lost under their applications")
            .register(registry);
  }

  public void observe(Collection<NodeVolume> volumes) {
    GaugeWithCallback.builder()
        .name("juicefs_csi_mounts")
        .help("Volumes on this node")
        .callback(gauge -> gauge.call(volumes.size()))
        .register(registry);
    GaugeWithCallback.builder()
        .name("juicefs_csi_mounts_unserved")
        .help("Volumes in use that no client serves")
        .callback(gauge ->
            gauge.call(
                (double)
                    volumes.stream()
                        .filter(volume -> !volume.isServed() && !volume.targets().isEmpty())
                        .count()))
        .register(registry);
    GaugeWithCallback.builder()
        .name("juicefs_volume_path_health")
        .help("1 while a client serves the pod's volume")
        .labelNames("volume_id", "volume_path", "pod_uid")
        .callback(gauge ->
            volumes.forEach(volume ->
                volume
                    .targets()
                    .forEach(target ->
                        gauge.call(
                            volume.isServed() ? 1 : 0,
                            volume.request().handle(),
                            target.path().toString(),
                            target.pod() == null ? "" : target.pod().getUid()))))
        .register(registry);
  }
}
