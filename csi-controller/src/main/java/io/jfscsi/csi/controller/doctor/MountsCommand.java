package io.jfscsi.csi.controller.doctor;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Pod;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.metrics.MountStats;
import io.jfscsi.csi.controller.cluster.Pods;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "mounts",
    description = "List the cluster's mounts with their users, cache and pending uploads.",
    footer = {"  jfs doctor mounts", "  jfs doctor mounts --node worker-3 --json"})
final class MountsCommand extends ClusterCommand {
  private static final int AT_ONCE = 8;

  /** The figures are missing if the mount does not answer. */
  record Row(
      String node,
      String claim,
      String client,
      List<String> users,
      String state,
      @Nullable Long cachedBytes,
      @Nullable Long pendingBytes,
      @Nullable Long oldestPendingSeconds) {}

  @Option(names = "--node", paramLabel = "NAME", description = "Only this node's.")
  String node = "";

  @Mixin Report report = new Report();

  @Override
  int run(Installation driver) {
    List<Row> rows = rows(driver, node);
    report.print(out(), rows, table(rows));
    return 0;
  }

  static List<Row> rows(Installation driver, String node) {
    Map<String, List<Pod>> podsByNamespace = new HashMap<>();
    List<LiveMount> mounts = new ArrayList<>();
    for (PersistentVolume volume : driver.api.persistentVolumes().list().getItems()) {
      if (driver.owns(volume) && volume.getSpec().getClaimRef() instanceof ObjectReference claim) {
        List<Pod> pods =
            podsByNamespace.computeIfAbsent(
                claim.getNamespace(),
                namespace -> driver.api.pods().inNamespace(namespace).list().getItems());
        mounts.addAll(
            LiveMount.of(
                driver,
                volume.getMetadata().getName(),
                claim.getNamespace() + "/" + claim.getName(),
                pods));
      }
    }
    return mounts.stream()
        .filter(mount -> node.isEmpty() || node.equals(mount.node()))
        .sorted(Comparator.comparing(LiveMount::node).thenComparing(LiveMount::claim))
        .gather(Gatherers.mapConcurrent(AT_ONCE, MountsCommand::row))
        .toList();
  }

  private static Row row(LiveMount mount) {
    List<String> users = mount.users().stream().map(pod -> pod.getMetadata().getName()).toList();
    String client = Pods.name(mount.client());
    try {
      MountStats stats = mount.stats();
      return new Row(
          mount.node(),
          mount.claim(),
          client,
          users,
          "serving",
          (long) stats.get("blockcache_bytes"),
          pendingBytes(stats),
          (long) stats.get("staging_oldest_seconds"));
    } catch (FsException | InterruptedException e) {
      String state = Pods.state(mount.client()) + ": " + e.getMessage();
      return new Row(mount.node(), mount.claim(), client, users, state, null, null, null);
    }
  }

  static long pendingBytes(MountStats stats) {
    return (long) (stats.get("staging_block_bytes") + stats.get("used_buffer_size_bytes"));
  }

  static Table table(List<Row> rows) {
    var table = new Table("NODE", "PVC", "CLIENT", "USERS", "CACHED", "PENDING", "OLDEST", "STATE");
    rows.forEach(row ->
        table.row(
            row.node,
            row.claim,
            row.client,
            row.users.isEmpty() ? "-" : String.join(",", row.users),
            row.cachedBytes == null ? "-" : Table.size(row.cachedBytes),
            row.pendingBytes == null ? "-" : Table.size(row.pendingBytes),
            row.oldestPendingSeconds == null ? "-" : row.oldestPendingSeconds + "s",
            row.state));
    return table.hasRows() ? table : new Table().row("No mounts.");
  }
}
