package io.jfscsi.csi.common.settings;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Lifecycle;
import io.fabric8.kubernetes.api.model.PodDNSConfig;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeDevice;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The sum of the ConfigMap's {@code mountPodPatch} entries that match a volume. */
@JsonIgnoreProperties(ignoreUnknown = true)
public record PodPatch(
    Map<String, String> labels,
    Map<String, String> annotations,
    List<String> mountOptions,
    List<Cache> cacheDirs,
    List<EnvVar> env,
    List<Container> initContainers,
    List<Volume> volumes,
    List<VolumeMount> volumeMounts,
    List<VolumeDevice> volumeDevices,
    @Nullable ResourceRequirements resources,
    @Nullable Percentages resourcePercentages,
    @Nullable String imagePullPolicy,
    @Nullable Boolean hostNetwork,
    @Nullable Boolean hostPID,
    @Nullable String hostnameKey,
    @Nullable String dnsPolicy,
    @Nullable PodDNSConfig dnsConfig,
    @Nullable Long terminationGracePeriodSeconds,
    @Nullable Lifecycle lifecycle,
    @Nullable Probe livenessProbe,
    @Nullable Probe readinessProbe,
    @Nullable Probe startupProbe) {

  public PodPatch {
    labels = Objects.requireNonNullElse(labels, Map.of());
    annotations = Objects.requireNonNullElse(annotations, Map.of());
    mountOptions = Objects.requireNonNullElse(mountOptions, List.of());
    cacheDirs = Objects.requireNonNullElse(cacheDirs, List.of());
    env = Objects.requireNonNullElse(env, List.of());
    initContainers = Objects.requireNonNullElse(initContainers, List.of());
    volumes = Objects.requireNonNullElse(volumes, List.of());
    volumeMounts = Objects.requireNonNullElse(volumeMounts, List.of());
    volumeDevices = Objects.requireNonNullElse(volumeDevices, List.of());
  }

  /** A sidecar's resources, as shares such as "30%" of those of the containers that it serves. */
  public record Percentages(
      @Nullable Map<String, String> requests,
      @Nullable Map<String, String> limits,
      @Nullable Map<String, Quantity> minLimits) {}

  /** An entry of {@code cacheDirs}. */
  public record Cache(
      @Nullable String type,
      @Nullable String path,
      @Nullable String name,
      @Nullable String medium,
      @Nullable Quantity sizeLimit,
      @Nullable Quantity storage,
      @Nullable String storageClassName,
      @Nullable List<String> accessModes) {

    public CacheDir toCacheDir() throws FsException {
      return switch (Fields.trim(needs(type, "a type")).toLowerCase(Locale.ROOT)) {
        case "hostpath" -> new CacheDir.HostPath(Fields.trim(needs(path, "a path")));
        case "pvc" -> new CacheDir.Claim(Fields.trim(needs(name, "a name")));
        case "emptydir" -> new CacheDir.EmptyDir("memory".equalsIgnoreCase(medium), sizeLimit);
        case "ephemeral" ->
            new CacheDir.Ephemeral(
                needs(storage, "a storage size"),
                storageClassName,
                Objects.requireNonNullElse(accessModes, List.of("ReadWriteOnce")));
        default -> throw lacks("the type HostPath, PVC, EmptyDir or Ephemeral");
      };
    }

    private static <T> T needs(@Nullable T value, String what) throws FsException {
      if (value == null) {
        throw lacks(what);
      }
      return value;
    }

    private static FsException lacks(String what) {
      return new FsException(Errno.EINVAL, "an entry of the ConfigMap's 'cacheDirs' needs " + what);
    }
  }

  public Optional<Duration> deleteDelay() throws FsException {
    return switches().duration("juicefs-delete-delay");
  }

  public boolean cleanCache() throws FsException {
    return switches().flag("juicefs-clean-cache") || switches().flag("juicefs/clean-cache");
  }

  private Fields switches() {
    return new Fields("the ConfigMap's annotation", annotations);
  }
}
