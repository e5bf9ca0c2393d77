package io.jfscsi.csi.controller.service;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.grpc.Status;
import io.grpc.StatusException;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.csi.common.client.ClientPlan;
import io.jfscsi.csi.common.kube.Events;
import io.jfscsi.csi.common.rpc.Calls;
import io.jfscsi.csi.common.rpc.Capabilities;
import io.jfscsi.csi.common.settings.ConfigFile;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.common.settings.DriverConfig;
import io.jfscsi.csi.common.settings.Fields;
import io.jfscsi.csi.common.settings.Placement;
import io.jfscsi.csi.common.settings.VolumePath;
import io.jfscsi.csi.common.settings.VolumeSettings;
import io.jfscsi.csi.controller.backend.FileSystem;
import io.jfscsi.csi.controller.backend.FileSystems;
import io.jfscsi.csi.controller.backend.Locator;
import io.jfscsi.csi.controller.claims.ClassSecret;
import io.jfscsi.csi.controller.claims.ClassSettings;
import io.jfscsi.csi.controller.claims.Templates;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import io.jfscsi.csi.controller.volumes.SnapshotId;
import io.jfscsi.csi.controller.volumes.VolumeRecord;
import io.jfscsi.csi.controller.volumes.Volumes;
import io.jfscsi.csi.v1.CreateVolumeRequest;
import io.jfscsi.csi.v1.Volume;
import io.jfscsi.csi.v1.VolumeCapability;
import io.jfscsi.csi.v1.VolumeContentSource;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** CreateVolume. All that can be refused is refused before the file system is touched. */
final class Provisioning {
  private static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

  private final KubernetesClient client;
  private final FileSystems fileSystems;
  private final Locator locator;
  private final ConfigFile config;
  private final Events events;
  private final HeldClaims held;

  Provisioning(
      KubernetesClient client,
      FileSystems fileSystems,
      Locator locator,
      ConfigFile config,
      Events events,
      HeldClaims held) {
    this.held = held;
    this.client = client;
    this.fileSystems = fileSystems;
    this.locator = locator;
    this.config = config;
    this.events = events;
  }

  Volume create(CreateVolumeRequest request) throws StatusException, FsException {
    for (VolumeCapability capability :
        ControllerService.required(request.getVolumeCapabilitiesList())) {
      Capabilities.check(capability);
    }
    long bytes = ControllerService.bytesOf(request.getCapacityRange());
    Map<String, String> parameters = request.getParametersMap();
    String claimName = parameters.get(ClassSettings.RESERVED + "pvc/name");
    PersistentVolumeClaim claim = claimName == null ? null : claimOf(request, claimName);
    Credentials credentials = credentials(request, claim);
    // The provisioner repeats a call of unknown outcome even after the claim has gone.
    Volumes.Order order =
        claimName != null && (claim == null || claim.isMarkedForDeletion())
            ? null
            : order(request, bytes, credentials, claim);
    try (FileSystem fileSystem =
        order == null ? fileSystems.open(credentials) : fileSystems.openOrFormat(credentials)) {
      VolumeRecord volume = fileSystem.volumes().find(request.getName());
      if (volume != null) {
        requireCompatible(volume, request);
      } else if (order != null) {
        if (claim != null) {
          held.hold(claim, order.handle());
        }
        if (fileSystem.volumes().wasBegunElsewhere(order)) {
          held.discard(fileSystem, order.handle());
        }
        volume = make(fileSystem, order, request.getVolumeContentSource());
      } else {
        held.discard(fileSystem, request.getName());
        if (claim != null) {
          held.release(claim);
        }
        throw Calls.failure(Status.FAILED_PRECONDITION, "the claim " + claimName + " is gone");
      }
      var reply =
          Volume.newBuilder()
              .setVolumeId(volume.handle())
              .setCapacityBytes(Math.max(bytes, volume.capacityBytes()))
              .putAllVolumeContext(volume.attributes());
      return (request.hasVolumeContentSource()
              ? reply.setContentSource(request.getVolumeContentSource())
              : reply)
          .build();
    }
  }

  /** Null if it is gone, even if a later claim has its name. */
  private @Nullable PersistentVolumeClaim claimOf(CreateVolumeRequest request, String name) {
    String namespace = request.getParametersMap().get(ClassSettings.RESERVED + "pvc/namespace");
    PersistentVolumeClaim claim =
        client.persistentVolumeClaims().inNamespace(namespace).withName(name).get();
    boolean namedByUid = request.getName().matches("pvc-[0-9a-f-]{36}");
    return claim != null
            && namedByUid
            && !request.getName().equals(PersistentVolumes.handleFor(claim))
        ? null
        : claim;
  }

  /** The provisioner's Secret, or else the one with which the volume will be mounted. */
  private Credentials credentials(
      CreateVolumeRequest request, @Nullable PersistentVolumeClaim claim) throws FsException {
    if (request.getSecretsCount() == 0
        && claim != null
        && claim.getSpec().getStorageClassName() instanceof String name) {
      // The provisioner strips the Secrets' names from the call's parameters.
      StorageClass storageClass = client.storage().v1().storageClasses().withName(name).get();
      if (storageClass != null && ClassSecret.PUBLISH.isNamedIn(storageClass)) {
        return ClassSecret.PUBLISH.of(storageClass, claim, request.getName()).credentials(client);
      }
    }
    return Credentials.parse(request.getSecretsMap());
  }

  private Volumes.Order order(
      CreateVolumeRequest request,
      long bytes,
      Credentials credentials,
      @Nullable PersistentVolumeClaim claim)
      throws FsException {
    String handle = request.getName();
    var storageClass = new ClassSettings(request.getParametersMap(), mountOptions(request));
    Map<String, String> attributes =
        storageClass.attributesFor(handle, new Templates(claim, selectedNode(claim)));
    VolumeSettings settings = VolumeSettings.parse(attributes, mountOptions(request));
    Volumes.requireAssignable(settings.directory());
    if (settings.subPath().isRoot()) {
      throw new FsException(
          Errno.EINVAL,
          "the volume would be all of the subdir %s; give pathPattern a directory below it, or use a static PV"
              .formatted(settings.subdir()));
    }
    new Fields("the StorageClass's parameter", attributes).flag("secretFinalizer");
    DriverConfig current = config.current();
    // What the node would refuse is better named here, on the claim.
    ClientPlan plan =
        ClientPlan.of(
            new ClientPlan.Identity(handle, handle, "/jfs"),
            credentials,
            settings,
            Placement.of(claim, Map.of()),
            current);
    ClientFlags.parse(plan.options().arguments());
    if (claim != null) {
      Stream.concat(storageClass.notices().stream(), plan.notices().stream())
          .forEach(notice -> events.warning(Events.reference(claim), "SettingIgnored", notice));
    }
    long quota = current.enableSetQuota() ? bytes : 0;
    if (quota > 0) {
      attributes.put("juicefs/controller-quota-set", "true");
      attributes.put("capacity", Long.toString(quota));
    }
    return new Volumes.Order(handle, settings.directory(), quota, attributes);
  }

  private @Nullable Node selectedNode(@Nullable PersistentVolumeClaim claim) {
    String name = claim == null ? null : claim.getMetadata().getAnnotations().get(SELECTED_NODE);
    return name == null ? null : client.nodes().withName(name).get();
  }

  private VolumeRecord make(FileSystem fileSystem, Volumes.Order order, VolumeContentSource content)
      throws FsException, StatusException {
    if (!content.hasSnapshot() && !content.hasVolume()) {
      return fileSystem.volumes().create(order);
    }
    String handle = sourceOf(content);
    VolumePath path =
        content.hasVolume()
            ? locator.directory(fileSystem, handle)
            : SnapshotId.parse(handle)
                .orElseThrow(() -> new FsException(Errno.ENOENT, "there is no snapshot " + handle))
                .path();
    try {
      return fileSystem.volumes().createFrom(new Volumes.Source(handle, path), order);
    } catch (FsException e) {
      if (e.errno() == Errno.EFBIG) {
        throw Calls.failure(Status.OUT_OF_RANGE, String.valueOf(e.getMessage()));
      }
      throw e;
    }
  }

  private static void requireCompatible(VolumeRecord volume, CreateVolumeRequest request)
      throws FsException {
    long limit = request.getCapacityRange().getLimitBytes();
    long size = volume.capacityBytes();
    boolean fits =
        size == 0
            || (size >= request.getCapacityRange().getRequiredBytes()
                && (limit == 0 || size <= limit));
    if (!fits
        || !volume.source().equals(sourceOf(request.getVolumeContentSource()))
        || !volume
            .path()
            .equals(VolumeSettings.parse(volume.attributes(), mountOptions(request)).directory())) {
      throw new FsException(
          Errno.EEXIST,
          "the volume " + volume.handle() + " exists with another size, source or subdir");
    }
  }

  private static String sourceOf(VolumeContentSource content) {
    return content.hasSnapshot()
        ? content.getSnapshot().getSnapshotId()
        : content.getVolume().getVolumeId();
  }

  private static List<String> mountOptions(CreateVolumeRequest request) {
    return request.getVolumeCapabilities(0).getMount().getMountFlagsList();
  }
}
