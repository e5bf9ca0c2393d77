package io.jfscsi.csi.controller.service;

import com.google.protobuf.Timestamp;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.StreamObserver;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.kube.Events;
import io.jfscsi.csi.common.rpc.BusyGuard;
import io.jfscsi.csi.common.rpc.Calls;
import io.jfscsi.csi.common.rpc.Capabilities;
import io.jfscsi.csi.common.settings.ConfigFile;
import io.jfscsi.csi.controller.backend.FileSystem;
import io.jfscsi.csi.controller.backend.FileSystems;
import io.jfscsi.csi.controller.backend.Locator;
import io.jfscsi.csi.controller.volumes.SnapshotId;
import io.jfscsi.csi.controller.volumes.Snapshots;
import io.jfscsi.csi.v1.CapacityRange;
import io.jfscsi.csi.v1.ControllerExpandVolumeRequest;
import io.jfscsi.csi.v1.ControllerExpandVolumeResponse;
import io.jfscsi.csi.v1.ControllerGetCapabilitiesRequest;
import io.jfscsi.csi.v1.ControllerGetCapabilitiesResponse;
import io.jfscsi.csi.v1.ControllerGrpc;
import io.jfscsi.csi.v1.ControllerServiceCapability.RPC;
import io.jfscsi.csi.v1.CreateSnapshotRequest;
import io.jfscsi.csi.v1.CreateSnapshotResponse;
import io.jfscsi.csi.v1.CreateVolumeRequest;
import io.jfscsi.csi.v1.CreateVolumeResponse;
import io.jfscsi.csi.v1.DeleteSnapshotRequest;
import io.jfscsi.csi.v1.DeleteSnapshotResponse;
import io.jfscsi.csi.v1.DeleteVolumeRequest;
import io.jfscsi.csi.v1.DeleteVolumeResponse;
import io.jfscsi.csi.v1.Snapshot;
import io.jfscsi.csi.v1.ValidateVolumeCapabilitiesRequest;
import io.jfscsi.csi.v1.ValidateVolumeCapabilitiesResponse;
import io.jfscsi.csi.v1.VolumeCapability;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The CSI Controller service. A call that its sender gave up on runs on, and a repeat gets ABORTED.
 */
public final class ControllerService extends ControllerGrpc.ControllerImplBase {
  private final BusyGuard busy = new BusyGuard();
  private final FileSystems fileSystems;
  private final Locator locator;
  private final ConfigFile config;
  private final Provisioning provisioning;
  private final Reclaiming reclaiming;

  public ControllerService(
      KubernetesClient client,
      Locator locator,
      HeldClaims held,
      FileSystems fileSystems,
      ConfigFile config,
      Events events) {
    this.fileSystems = fileSystems;
    this.config = config;
    this.locator = locator;
    provisioning = new Provisioning(client, fileSystems, locator, config, events, held);
    reclaiming = new Reclaiming(fileSystems, locator, events);
  }

  @Override
  public void controllerGetCapabilities(
      ControllerGetCapabilitiesRequest request,
      StreamObserver<ControllerGetCapabilitiesResponse> reply) {
    var response = ControllerGetCapabilitiesResponse.newBuilder();
    for (RPC.Type type :
        List.of(
            RPC.Type.CREATE_DELETE_VOLUME,
            RPC.Type.CREATE_DELETE_SNAPSHOT,
            RPC.Type.CLONE_VOLUME,
            RPC.Type.EXPAND_VOLUME,
            RPC.Type.SINGLE_NODE_MULTI_WRITER)) {
      response.addCapabilitiesBuilder().getRpcBuilder().setType(type);
    }
    Calls.reply(reply, response::build);
  }

  @Override
  public void createVolume(
      CreateVolumeRequest request, StreamObserver<CreateVolumeResponse> reply) {
    alone(
        reply,
        request.getName(),
        "name",
        () -> CreateVolumeResponse.newBuilder().setVolume(provisioning.create(request)).build());
  }

  @Override
  public void deleteVolume(
      DeleteVolumeRequest request, StreamObserver<DeleteVolumeResponse> reply) {
    alone(
        reply,
        request.getVolumeId(),
        "volume_id",
        () -> {
          reclaiming.delete(request.getVolumeId(), request.getSecretsMap());
          return DeleteVolumeResponse.getDefaultInstance();
        });
  }

  @Override
  public void validateVolumeCapabilities(
      ValidateVolumeCapabilitiesRequest request,
      StreamObserver<ValidateVolumeCapabilitiesResponse> reply) {
    Calls.reply(reply, () -> validate(request));
  }

  @Override
  public void controllerExpandVolume(
      ControllerExpandVolumeRequest request, StreamObserver<ControllerExpandVolumeResponse> reply) {
    alone(
        reply,
        request.getVolumeId(),
        "volume_id",
        () ->
            ControllerExpandVolumeResponse.newBuilder().setCapacityBytes(expand(request)).build());
  }

  @Override
  public void createSnapshot(
      CreateSnapshotRequest request, StreamObserver<CreateSnapshotResponse> reply) {
    alone(
        reply,
        request.getName(),
        "name",
        () -> CreateSnapshotResponse.newBuilder().setSnapshot(snapshot(request)).build());
  }

  @Override
  public void deleteSnapshot(
      DeleteSnapshotRequest request, StreamObserver<DeleteSnapshotResponse> reply) {
    Calls.reply(
        reply,
        () -> {
          Optional<SnapshotId> id =
              SnapshotId.parse(Calls.required(request.getSnapshotId(), "snapshot_id"));
          return id.isEmpty()
              ? DeleteSnapshotResponse.getDefaultInstance()
              : busy.run(
                  id.get().name(),
                  () -> {
                    try (FileSystem fileSystem = open(request.getSecretsMap(), id.get().source())) {
                      fileSystem.snapshots().delete(id.get());
                    }
                    return DeleteSnapshotResponse.getDefaultInstance();
                  });
        });
  }

  private ValidateVolumeCapabilitiesResponse validate(ValidateVolumeCapabilitiesRequest request)
      throws StatusException, FsException {
    String handle = Calls.required(request.getVolumeId(), "volume_id");
    List<VolumeCapability> capabilities = required(request.getVolumeCapabilitiesList());
    try (FileSystem fileSystem = open(request.getSecretsMap(), handle)) {
      locator.directory(fileSystem, handle);
    }
    var response = ValidateVolumeCapabilitiesResponse.newBuilder();
    capabilities.stream()
        .map(Capabilities::objection)
        .flatMap(Optional::stream)
        .findFirst()
        .ifPresentOrElse(
            response::setMessage,
            () ->
                response
                    .getConfirmedBuilder()
                    .addAllVolumeCapabilities(capabilities)
                    .putAllVolumeContext(request.getVolumeContextMap())
                    .putAllParameters(request.getParametersMap()));
    return response.build();
  }

  private long expand(ControllerExpandVolumeRequest request) throws StatusException, FsException {
    long bytes = bytesOf(request.getCapacityRange());
    if (bytes == 0) {
      throw Calls.failure(Status.INVALID_ARGUMENT, "capacity_range is required");
    }
    if (request.hasVolumeCapability()) {
      Capabilities.check(request.getVolumeCapability());
    }
    if (!config.current().enableSetQuota()) {
      throw Calls.failure(
          Status.INVALID_ARGUMENT,
          "expansion raises a quota, and the ConfigMap's enableSetQuota is false");
    }
    String handle = request.getVolumeId();
    try (FileSystem fileSystem = open(request.getSecretsMap(), handle)) {
      fileSystem.volumes().expand(handle, locator.directory(fileSystem, handle), bytes);
    }
    return bytes;
  }

  private Snapshot snapshot(CreateSnapshotRequest request) throws StatusException, FsException {
    String source = Calls.required(request.getSourceVolumeId(), "source_volume_id");
    SnapshotId id = SnapshotId.of(request.getName(), source);
    if (request.getSecretsCount() == 0) {
      throw Calls.failure(
          Status.INVALID_ARGUMENT,
          "the VolumeSnapshotClass names no Secret, without which the snapshot could not be deleted"
              + " after its volume; set csi.storage.k8s.io/snapshotter-secret-name and -namespace");
    }
    try (FileSystem fileSystem = open(request.getSecretsMap(), source)) {
      Snapshots.Taken taken = fileSystem.snapshots().find(id);
      if (taken == null) {
        taken = fileSystem.snapshots().take(id, locator.directory(fileSystem, source));
      }
      return Snapshot.newBuilder()
          .setSnapshotId(id.handle())
          .setSourceVolumeId(source)
          .setSizeBytes(taken.sizeBytes())
          .setCreationTime(Timestamp.newBuilder().setSeconds(taken.epochMillis() / 1000))
          .setReadyToUse(true)
          .build();
    }
  }

  private FileSystem open(Map<String, String> secret, String handle) throws FsException {
    return fileSystems.open(locator.credentials(secret, handle));
  }

  private <T> void alone(StreamObserver<T> reply, String key, String field, Calls.Body<T> body) {
    Calls.reply(reply, () -> busy.run(Calls.required(key, field), body));
  }

  static List<VolumeCapability> required(List<VolumeCapability> capabilities)
      throws StatusException {
    if (capabilities.isEmpty()) {
      throw Calls.failure(Status.INVALID_ARGUMENT, "volume_capabilities is required");
    }
    return capabilities;
  }

  /** The size to give a volume, or 0 if the range sets none. */
  static long bytesOf(CapacityRange range) throws StatusException {
    long required = range.getRequiredBytes();
    long limit = range.getLimitBytes();
    if (required < 0 || limit < 0 || (limit > 0 && required > limit)) {
      throw Calls.failure(Status.OUT_OF_RANGE, "no size lies in capacity_range");
    }
    return required > 0 ? required : limit;
  }
}
