package io.jfscsi.csi.controller;

import io.jfscsi.csi.controller.cluster.SecretRef;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The controller's command line. The chart writes it. */
final class ControllerOptions {
  @Option(names = "--endpoint", description = "The CSI socket.")
  Path endpoint = Path.of("/csi/csi.sock");

  @Option(names = "--driver-name", description = "The CSI driver's name.")
  String driverName = "csi.juicefs.com";

  @Option(names = "--namespace", description = "The driver's namespace.")
  String namespace = "kube-system";

  @Option(names = "--config", description = "The ConfigMap's file.")
  Path config = Path.of("/etc/jfs-csi/config.yaml");

  @Option(names = "--log-format", description = "text or json.")
  String logFormat = "text";

  @Option(names = "--metrics-port", description = "The port of /metrics and /healthz.")
  int metricsPort = 9567;

  @Option(
      names = "--maintenance-interval",
      description = "How often unmounted file systems are visited.")
  Duration maintenanceInterval = Duration.ofMinutes(10);

  @Option(
      names = "--secret-finalizer",
      arity = "1",
      description = "Whether the parameter secretFinalizer is honoured.")
  boolean secretFinalizer = true;

  @Option(
      names = "--trusted-secret",
      paramLabel = "NAMESPACE/NAME",
      description = "A Secret that may use the controller's own credentials; may be repeated.")
  List<SecretRef> trustedSecrets = new ArrayList<>();

  /** How long a provisioner gets to see to a claim that is deleted before it is bound. */
  Duration provisionerPatience = Duration.ofSeconds(30);

  @Option(names = "--sidecar-image", description = "Turns sidecar mode on, with this image.")
  @Nullable String sidecarImage;

  @Option(names = "--sidecar-pull-policy", description = "That image's pull policy.")
  String sidecarPullPolicy = "IfNotPresent";

  @Option(names = "--webhook-port", description = "The port of the sidecar webhook.")
  int webhookPort = 9444;

  @Option(names = "--mount-dir", description = "Sidecars mount beside this directory of the node.")
  String mountDir = "/var/lib/juicefs/volume";

  @Option(
      names = "--node-plugin",
      arity = "1",
      description = "Whether a node plugin serves the pods that get no sidecar.")
  boolean nodePlugin = true;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;
}
