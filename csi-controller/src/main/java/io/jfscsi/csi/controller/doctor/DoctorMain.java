package io.jfscsi.csi.controller.doctor;

import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Failures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** {@code jfs doctor} and {@code kubectl jfs}. It acts with the rights of the user's kubeconfig. */
@Command(
    name = "jfs doctor",
    description = "Inspects the driver and its volumes in a Kubernetes cluster.",
    subcommands = {
      CheckCommand.class,
      MountsCommand.class,
      MountCommands.Stats.class,
      MountCommands.AccessLog.class,
      MountCommands.Warmup.class,
      BundleCommand.class,
      Probe.class
    },
    footerHeading = "%nExamples:%n",
    footer = {"  jfs doctor pod/web-0 -n shop", "  kubectl jfs mounts"})
public final class DoctorMain {
  private static final int REQUEST_TIMEOUT_MILLIS = 15_000;
  private static final List<String> OPTIONS_WITH_VALUE =
      List.of("-n", "--namespace", "--context", "--kubeconfig", "--driver-name");

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-v", "--verbose"},
      scope = ScopeType.INHERIT,
      description = "Log details.")
  boolean verbose;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      scope = ScopeType.INHERIT,
      description = "The namespace of the pod or PVC. Default: the context's.")
  @Nullable String namespace;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      scope = ScopeType.INHERIT,
      description = "A context of the kubeconfig.")
  @Nullable String context;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      scope = ScopeType.INHERIT,
      description = "Default: KUBECONFIG, or ~/.kube/config.")
  @Nullable Path kubeconfig;

  @Option(
      names = "--driver-name",
      paramLabel = "NAME",
      scope = ScopeType.INHERIT,
      description = "Default: csi.juicefs.com.")
  String driverName = "csi.juicefs.com";

  public static void main(String[] args) {
    CommandLine root = Failures.reportedBy(new CommandLine(new DoctorMain()));
    System.exit(root.execute(withCommand(List.of(args), root.getSubcommands().keySet())));
  }

  /** Arguments that name no command are those of {@code check}. */
  private static String[] withCommand(List<String> args, Set<String> commands) {
    int first = 0;
    while (first < args.size() && args.get(first).startsWith("-")) {
      first += OPTIONS_WITH_VALUE.contains(args.get(first)) ? 2 : 1;
    }
    boolean named =
        first < args.size()
            ? commands.contains(args.get(first))
            : args.contains("-h") || args.contains("--help");
    return Stream.concat(named ? Stream.empty() : Stream.of("check"), args.stream())
        .toArray(String[]::new);
  }

  KubernetesClient connect() throws FsException, IOException {
    if (kubeconfig != null) {
      System.setProperty(Config.KUBERNETES_KUBECONFIG_FILE, kubeconfig.toRealPath().toString());
    }
    Config config = Config.autoConfigure(context);
    NamedContext current = config.getCurrentContext();
    // The library would fall back to another context, or to a cluster's own DNS name.
    if (context != null && (current == null || !context.equals(current.getName()))) {
      throw new FsException(Errno.EINVAL, "the kubeconfig has no context '" + context + "'");
    }
    if (current == null && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
      throw new FsException(
          Errno.EINVAL, "found no cluster; set KUBECONFIG, or give --kubeconfig and --context");
    }
    config.setRequestTimeout(REQUEST_TIMEOUT_MILLIS);
    config.setRequestRetryBackoffLimit(1);
    config.setNamespace(
        namespace != null
            ? namespace
            : Objects.requireNonNullElse(config.getNamespace(), "default"));
    return new KubernetesClientBuilder().withConfig(config).build();
  }
}
