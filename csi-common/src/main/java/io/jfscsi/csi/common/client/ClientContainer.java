package io.jfscsi.csi.common.client;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.csi.common.settings.CacheDir;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.common.settings.MountOptions;
import io.jfscsi.csi.common.settings.PodPatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The container that runs the client, the pod volumes that it needs, and its secret settings. */
public record ClientContainer(Container container, List<Volume> volumes, ClientSettings settings) {
  public static final String NAME = "jfs-mount";
  public static final String SOCKET = "serve.sock";
  public static final int METRICS_PORT = 9567;

  /** The key of a sidecar's Secret that holds {@link ClientSettings#toJson()}. */
  public static final String SETTINGS_KEY = "settings.json";

  /** Where a sidecar sees the directory that it shares with the node. */
  public static final String SIDECAR_DIRECTORY = "/jfs";

  private static final String JFS = "/opt/jfs/bin/jfs";
  private static final String RUN_DIRECTORY = "/run/jfs";
  private static final String READAHEAD_DIRECTORY = "/sys/devices/virtual/bdi";

  public record Image(String reference, String pullPolicy) {}

  /** A client without privilege, which gets its mount and settings over a socket on the node. */
  public static ClientContainer forMountPod(ClientPlan plan, Image image, String socketDirectory)
      throws FsException {
    var storage = new ClientStorage(NAME);
    storage.add(RUN_DIRECTORY, new VolumeBuilder().withNewHostPath(socketDirectory, "Directory"));
    ContainerBuilder container =
        new ContainerBuilder()
            .withName(NAME)
            .withCommand(JFS, "serve", "--socket", RUN_DIRECTORY + "/" + SOCKET)
            .withNewSecurityContext()
            .withAllowPrivilegeEscalation(false)
            .withNewCapabilities()
            .withDrop("ALL")
            .endCapabilities()
            .withNewSeccompProfile()
            .withType("RuntimeDefault")
            .endSeccompProfile()
            .endSecurityContext();
    if (!Boolean.TRUE.equals(plan.patch().hostNetwork())) {
      container.addNewPort().withName("metrics").withContainerPort(METRICS_PORT).endPort();
    }
    return finish(plan, image, container, storage);
  }

  /**
   * A privileged native sidecar that mounts by itself.
   *
   * @param secret a Secret of the pod's namespace that holds {@link #SETTINGS_KEY}
   * @param hostDirectory the directory of the node that appears at {@link #SIDECAR_DIRECTORY}
   * @param mountPoint a path below {@link #SIDECAR_DIRECTORY}
   */
  public static ClientContainer forSidecar(
      ClientPlan plan,
      Image image,
      String name,
      String secret,
      String hostDirectory,
      String mountPoint)
      throws FsException {
    var storage = new ClientStorage(name);
    storage.addSecret(RUN_DIRECTORY, secret);
    storage.addHostDirectory(SIDECAR_DIRECTORY, hostDirectory).setMountPropagation("Bidirectional");
    // Some runtimes keep /sys read-only even for a privileged container.
    storage.addHostPath(READAHEAD_DIRECTORY);
    String settings = RUN_DIRECTORY + "/" + SETTINGS_KEY;
    ContainerBuilder container =
        new ContainerBuilder()
            .withName(name)
            .withRestartPolicy("Always")
            .withCommand(JFS, "serve", "--settings", settings, "--mount-at", mountPoint)
            .withNewSecurityContext()
            .withPrivileged(true)
            .withRunAsUser(0L)
            .withRunAsNonRoot(false)
            .endSecurityContext()
            .withNewStartupProbe()
            .withNewExec()
            .withCommand("grep", "-qF", " " + mountPoint + " fuse.", "/proc/mounts")
            .endExec()
            .withPeriodSeconds(1)
            .withTimeoutSeconds(10)
            .withFailureThreshold(120)
            .endStartupProbe();
    return finish(plan, image, container, storage);
  }

  private static ClientContainer finish(
      ClientPlan plan, Image image, ContainerBuilder container, ClientStorage storage)
      throws FsException {
    // No emptyDir for /tmp: a drain refuses pods that have one.
    List<String> cacheDirectories = new ArrayList<>();
    for (CacheDir cache : plan.caches()) {
      cacheDirectories.add(storage.addCache(cache, plan.name()));
    }
    for (String path : plan.hostPaths()) {
      storage.addHostPath(path);
    }
    plan.credentials().configs().forEach((secret, path) -> storage.addSecret(path, secret));

    PodPatch patch = plan.patch();
    storage.volumes.addAll(patch.volumes());
    storage.mounts.addAll(patch.volumeMounts());
    container
        .withImage(image.reference())
        .withImagePullPolicy(
            Objects.requireNonNullElse(patch.imagePullPolicy(), image.pullPolicy()))
        .withTerminationMessagePolicy("FallbackToLogsOnError")
        .withResources(plan.resources())
        .withEnv(environment(plan))
        .withVolumeMounts(storage.mounts)
        .withVolumeDevices(patch.volumeDevices())
        .withLifecycle(patch.lifecycle())
        .withLivenessProbe(patch.livenessProbe())
        .withReadinessProbe(patch.readinessProbe());
    if (patch.startupProbe() != null) {
      container.withStartupProbe(patch.startupProbe());
    }
    return new ClientContainer(
        container.build(), List.copyOf(storage.volumes), settings(plan, cacheDirectories));
  }

  private static List<EnvVar> environment(ClientPlan plan) {
    List<EnvVar> variables = new ArrayList<>(plan.patch().env());
    if (!plan.options().logLevel().isEmpty()) {
      variables.add(new EnvVar("JFS_LOG_LEVEL", plan.options().logLevel(), null));
    }
    return variables;
  }

  private static ClientSettings settings(ClientPlan plan, List<String> cacheDirectories)
      throws FsException {
    MountOptions options =
        plan.options()
            .with(
                "cache-dir",
                cacheDirectories.isEmpty() ? "memory" : String.join(":", cacheDirectories));
    if (options.value("metrics").isEmpty()) {
      boolean sharesPorts = Boolean.TRUE.equals(plan.patch().hostNetwork());
      options = options.with("metrics", "0.0.0.0:" + (sharesPorts ? 0 : METRICS_PORT));
    }
    if (plan.cleanCache()) {
      options = options.with("clean-cache", "");
    }
    List<String> mount = new ArrayList<>(options.arguments());
    // Apart from the list, because a directory's name may hold a comma.
    mount.add("--subdir=" + plan.volume().directory());

    Credentials credentials = plan.credentials();
    boolean formats = credentials.describesStorage() && !plan.isReadOnly();
    return new ClientSettings(
        credentials.metaUrl(),
        credentials.name(),
        formats ? credentials.format() : Map.of(),
        mount,
        credentials.environment(),
        plan.isReadOnly() ? 0 : plan.capacityBytes());
  }
}
