package io.jfscsi.csi.node.pod;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.client.ClientContainer;
import io.jfscsi.csi.common.client.ClientPlan;
import io.jfscsi.csi.common.client.MountPodMarks;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.common.settings.DriverConfig;
import io.jfscsi.csi.common.settings.PodPatch;
import io.jfscsi.csi.common.settings.VolumeSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides what a volume's mount pod looks like, without any I/O. */
public record LaunchPlanner(
    String driverName,
    String namespace,
    String nodeName,
    ClientContainer.Image image,
    List<String> pullSecrets,
    String logFormat) {

  private static final String SERVICE_ACCOUNT = "jfs-csi-mount";
  // A deleted pod leaves as soon as it is relieved. This bounds its wait for a successor.
  private static final long GRACE_SECONDS = 600;
  private static final List<String> KERNEL_FLAGS = List.of("noexec", "sync", "dirsync");
  private static final List<String> KERNEL_FEATURES =
      List.of("enable-xattr", "enable-cap", "enable-selinux");
  private static final int MAX_LABEL = 63;

  public Launch plan(VolumeRequest request, Surroundings surroundings, DriverConfig config)
      throws FsException {
    String mountPoint = ClientContainer.SIDECAR_DIRECTORY + "/" + request.name();
    ClientPlan plan =
        ClientPlan.of(
            new ClientPlan.Identity(request.name(), request.handle(), mountPoint),
            Credentials.parse(request.secret()),
            VolumeSettings.parse(request.attributes(), request.mountOptions()),
            surroundings.placement(),
            config);
    ClientContainer client = ClientContainer.forMountPod(plan, image, "");
    List<String> notices = new ArrayList<>(plan.notices());
    Container container =
        new ContainerBuilder(client.container())
            .addToEnv(0, new EnvVar("JFS_LOG_FORMAT", logFormat, null))
            .build();
    dropUsersOf(mountPoint, container, notices);
    Pod pod =
        new PodBuilder()
            .withMetadata(metadata(request, plan, surroundings.nodeUid()))
            .withSpec(spec(request, plan, container, client.volumes()))
            .build();
    List<String> flags =
        new ArrayList<>(KERNEL_FLAGS.stream().filter(plan.options()::isOn).toList());
    // The kernel would judge callers by who they are, and not by whom they act as.
    if (plan.options().value("all-squash").isEmpty()) {
      flags.add("default_permissions");
    }
    if (plan.isReadOnly()) {
      flags.add("ro");
    }
    var shape =
        new Launch.Shape(
            plan.credentials().name(),
            plan.volume().directory().toString(),
            flags,
            KERNEL_FEATURES.stream().filter(plan.options()::isOn).toList(),
            plan.options().isOn("writeback")
                ? plan.caches().stream().map(Object::toString).collect(Collectors.toSet())
                : Set.of());
    return new Launch(
        Launch.JSON.asJson(pod),
        client.settings(),
        shape,
        plan.deleteDelay().toMillis(),
        plan.options().isOn("writeback"),
        notices);
  }

  /** A new name each time, because a pod and its successor overlap. */
  public String podName(String volume) {
    return "juicefs-%s-%s-%06x"
        .formatted(label(nodeName), label(volume), ThreadLocalRandom.current().nextInt(1 << 24));
  }

  private ObjectMeta metadata(VolumeRequest request, ClientPlan plan, String nodeUid) {
    var labels = new TreeMap<>(plan.volume().labels());
    labels.putAll(plan.patch().labels());
    labels.put(MountPodMarks.NAME_LABEL, MountPodMarks.NAME);
    labels.put("volume-id", label(request.handle()));
    var annotations = new TreeMap<>(plan.volume().annotations());
    annotations.putAll(plan.patch().annotations());
    annotations.put(MountPodMarks.VOLUME_ANNOTATION, request.name());
    annotations.put(MountPodMarks.DRIVER_ANNOTATION, driverName);
    annotations.put("cluster-autoscaler.kubernetes.io/daemonset-pod", "true");
    return new ObjectMetaBuilder()
        .withNamespace(namespace)
        .withLabels(labels)
        .withAnnotations(annotations)
        // With a controller, a drain needs no --force.
        .addNewOwnerReference()
        .withApiVersion("v1")
        .withKind("Node")
        .withName(nodeName)
        .withUid(nodeUid)
        .withController(true)
        .endOwnerReference()
        .build();
  }

  private PodSpec spec(
      VolumeRequest request,
      ClientPlan plan,
      Container container,
      List<io.fabric8.kubernetes.api.model.Volume> volumes) {
    PodPatch patch = plan.patch();
    String account = plan.volume().serviceAccount();
    boolean hostNetwork = Boolean.TRUE.equals(patch.hostNetwork());
    for (var volume : volumes) {
      if (volume.getEphemeral() != null) {
        // No scheduler sees this pod, so nothing else would say where its claim is needed.
        var template = volume.getEphemeral().getVolumeClaimTemplate();
        template.setMetadata(
            new ObjectMetaBuilder(template.getMetadata())
                .addToAnnotations("volume.kubernetes.io/selected-node", nodeName)
                .build());
      }
    }
    return new PodSpecBuilder()
        .withNodeName(nodeName)
        .withRestartPolicy("Never")
        .withPriorityClassName("system-node-critical")
        .addNewToleration()
        .withOperator("Exists")
        .endToleration()
        .withServiceAccountName(Objects.requireNonNullElse(account, SERVICE_ACCOUNT))
        .withAutomountServiceAccountToken(account != null)
        .withEnableServiceLinks(false)
        .withImagePullSecrets(pullSecrets.stream().map(LocalObjectReference::new).toList())
        .withTerminationGracePeriodSeconds(
            Objects.requireNonNullElse(patch.terminationGracePeriodSeconds(), GRACE_SECONDS))
        .withHostname(
            "podname".equalsIgnoreCase(patch.hostnameKey()) ? null : label(request.handle()))
        .withHostNetwork(patch.hostNetwork())
        .withHostPID(patch.hostPID())
        .withDnsPolicy(
            Objects.requireNonNullElse(
                patch.dnsPolicy(), hostNetwork ? "ClusterFirstWithHostNet" : "ClusterFirst"))
        .withDnsConfig(patch.dnsConfig())
        .withInitContainers(patch.initContainers())
        .withContainers(container)
        .withVolumes(volumes)
        .build();
  }

  /** The pod does not see the mount that it serves, so a probe of it would fail for ever. */
  private static void dropUsersOf(String mountPoint, Container container, List<String> notices) {
    Map<String, @Nullable Object> fields = new TreeMap<>();
    fields.put("lifecycle", container.getLifecycle());
    fields.put("livenessProbe", container.getLivenessProbe());
    fields.put("readinessProbe", container.getReadinessProbe());
    fields.put("startupProbe", container.getStartupProbe());
    fields.values().removeIf(value -> !String.valueOf(value).contains(mountPoint));
    for (String field : fields.keySet()) {
      switch (field) {
        case "lifecycle" -> container.setLifecycle(null);
        case "livenessProbe" -> container.setLivenessProbe(null);
        case "readinessProbe" -> container.setReadinessProbe(null);
        default -> container.setStartupProbe(null);
      }
      notices.add(
          "the ConfigMap's '" + field + "' has no effect: a mount pod does not see ${MOUNT_POINT}");
    }
  }

  /** As much of the text as is valid in a label's value, a host name and a pod's name. */
  private static String label(String text) {
    String safe = text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    String cut = safe.substring(0, Math.min(safe.length(), MAX_LABEL)).replaceAll("^-|-$", "");
    return cut.isEmpty() ? "volume" : cut;
  }
}
