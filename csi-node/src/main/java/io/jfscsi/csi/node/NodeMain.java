package io.jfscsi.csi.node;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.jfscsi.core.log.Logs;
import io.jfscsi.core.options.OptionValues;
import io.jfscsi.csi.common.client.ClientContainer;
import io.jfscsi.csi.common.kube.Events;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.common.rpc.CsiServer;
import io.jfscsi.csi.common.rpc.StatusServer;
import io.jfscsi.csi.common.settings.ConfigFile;
import io.jfscsi.csi.node.host.FuseCalls;
import io.jfscsi.csi.node.host.SocketDirectories;
import io.jfscsi.csi.node.pod.LaunchPlanner;
import io.jfscsi.csi.node.pod.MountPods;
import io.jfscsi.csi.node.pod.UpstreamPods;
import io.jfscsi.csi.node.volume.NodeContext;
import io.jfscsi.csi.node.volume.NodeMetrics;
import io.jfscsi.csi.node.volume.NodeVolumes;
import io.jfscsi.csi.node.volume.SavedVolumes;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the node plugin until it is told to stop. The mounts outlive it. */
@Command(
    name = "jfs-csi-node",
    description = "The CSI driver's node plugin.",
    showDefaultValues = true)
public final class NodeMain implements Callable<Integer> {
  private static final Logger LOG = LoggerFactory.getLogger(NodeMain.class);
  private static final int CHANGES_AT_ONCE = 2;
  private static final int SWEEP_SECONDS = 10;

  @Option(names = "--help", usageHelp = true, description = "Show this help.")
  boolean help;

  @Option(names = "--endpoint", description = "The CSI socket.")
  Path endpoint = Path.of("/csi/csi.sock");

  @Option(names = "--driver-name", description = "The CSI driver's name.")
  String driverName = "csi.juicefs.com";

  @Option(names = "--node", required = true, description = "This node's name.")
  String nodeName = "";

  @Option(names = "--namespace", description = "The namespace of the mount pods.")
  String namespace = "kube-system";

  @Option(names = "--image", required = true, description = "The image of the mount pods.")
  String image = "";

  @Option(names = "--pull-policy", description = "Its pull policy.")
  String pullPolicy = "IfNotPresent";

  @Option(names = "--pull-secret", description = "A Secret to pull it with; may be repeated.")
  List<String> pullSecrets = new ArrayList<>();

  @Option(names = "--mount-dir", description = "Where volumes are mounted, here and on the node.")
  Path mountDirectory = Path.of("/var/lib/juicefs/volume");

  @Option(
      names = "--state-dir",
      description = "A directory on the node's tmpfs, at the same path here.")
  Path stateDirectory = Path.of("/run/jfs-csi");

  @Option(names = "--config", description = "The ConfigMap's file.")
  Path config = Path.of("/etc/jfs-csi/config.yaml");

  @Option(
      names = "--abort-after",
      description = "How long applications wait for a mount that nobody serves.")
  Duration abortAfter = Duration.ofMinutes(5);

  @Option(names = "--status-port", description = "The port of /metrics and /healthz.")
  int statusPort = ClientContainer.METRICS_PORT;

  @Option(names = "--log-format", description = "text or json.")
  String logFormat = "text";

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new NodeMain())
            .registerConverter(Duration.class, OptionValues::duration)
            .execute(args));
  }

  @Override
  public Integer call() throws InterruptedException {
    Logs.configure(
        Logs.Verbosity.parse(System.getenv().getOrDefault("JFS_LOG_LEVEL", "")),
        Logs.isJson(logFormat));
    var planner =
        new LaunchPlanner(
            driverName,
            namespace,
            nodeName,
            new ClientContainer.Image(image, pullPolicy),
            pullSecrets,
            logFormat);
    var registry = new PrometheusRegistry();
    try (KubernetesClient api = Kube.connect();
        var pods = new MountPods(api, planner);
        var sweeper = Executors.newSingleThreadScheduledExecutor()) {
      var node =
          new NodeContext(
              api,
              planner,
              new ConfigFile(config),
              pods,
              new Events(api, "jfs-csi-node"),
              new SocketDirectories(stateDirectory.resolve("sockets")),
              new SavedVolumes(stateDirectory.resolve("volumes")),
              new FuseCalls(),
              new NodeMetrics(registry),
              Files.createDirectories(mountDirectory).toRealPath(),
              abortAfter,
              new Semaphore(CHANGES_AT_ONCE));
      var volumes = new NodeVolumes(node);
      pods.watch();
      var _ =
          sweeper.scheduleWithFixedDelay(
              new UpstreamPods(pods, node.mountDirectory(), node.calls())::sweep,
              0,
              SWEEP_SECONDS,
              TimeUnit.SECONDS);
      try (var server =
              CsiServer.start(endpoint, driverName, new NodeService(nodeName, volumes), registry);
          var _ =
              StatusServer.start(
                  statusPort, registry, () -> server.isServing() && pods.isWatching())) {
        Runtime.getRuntime().addShutdownHook(new Thread(server::close));
        LOG.info("Serving {} on {}", driverName, nodeName);
        server.awaitTermination();
      }
      return 0;
    } catch (IOException | KubernetesClientException e) {
      LOG.error("The node plugin could not start: {}", e.getMessage());
      return 1;
    }
  }
}
