package io.jfscsi.csi.node;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.ObjectReferenceBuilder;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.StreamObserver;
import io.jfscsi.csi.common.rpc.BusyGuard;
import io.jfscsi.csi.common.rpc.Calls;
import io.jfscsi.csi.common.rpc.Capabilities;
import io.jfscsi.csi.node.host.FuseCalls;
import io.jfscsi.csi.node.pod.VolumeRequest;
import io.jfscsi.csi.node.volume.NodeVolumes;
import io.jfscsi.csi.node.volume.Target;
import io.jfscsi.csi.v1.NodeGetCapabilitiesRequest;
import io.jfscsi.csi.v1.NodeGetCapabilitiesResponse;
import io.jfscsi.csi.v1.NodeGetInfoRequest;
import io.jfscsi.csi.v1.NodeGetInfoResponse;
import io.jfscsi.csi.v1.NodeGetVolumeStatsRequest;
import io.jfscsi.csi.v1.NodeGetVolumeStatsResponse;
import io.jfscsi.csi.v1.NodeGrpc;
import io.jfscsi.csi.v1.NodePublishVolumeRequest;
import io.jfscsi.csi.v1.NodePublishVolumeResponse;
import io.jfscsi.csi.v1.NodeServiceCapability.RPC;
import io.jfscsi.csi.v1.NodeUnpublishVolumeRequest;
import io.jfscsi.csi.v1.NodeUnpublishVolumeResponse;
import io.jfscsi.csi.v1.VolumeCapability;
import io.jfscsi.csi.v1.VolumeUsage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The CSI Node service: checks each request, and passes it to the node's volumes. */
final class NodeService extends NodeGrpc.NodeImplBase {
  private static final String KUBELET_KEYS = "csi.storage.k8s.io/";

  private final String nodeName;
  private final NodeVolumes volumes;
  private final BusyGuard targets = new BusyGuard();

  NodeService(String nodeName, NodeVolumes volumes) {
    this.nodeName = nodeName;
    this.volumes = volumes;
  }

  @Override
  public void nodeGetInfo(NodeGetInfoRequest request, StreamObserver<NodeGetInfoResponse> reply) {
    Calls.reply(reply, NodeGetInfoResponse.newBuilder().setNodeId(nodeName)::build);
  }

  @Override
  public void nodeGetCapabilities(
      NodeGetCapabilitiesRequest request, StreamObserver<NodeGetCapabilitiesResponse> reply) {
    var response = NodeGetCapabilitiesResponse.newBuilder();
    for (RPC.Type type :
        List.of(
            RPC.Type.GET_VOLUME_STATS,
            RPC.Type.SINGLE_NODE_MULTI_WRITER,
            RPC.Type.VOLUME_MOUNT_GROUP)) {
      response.addCapabilitiesBuilder().getRpcBuilder().setType(type);
    }
    Calls.reply(reply, response::build);
  }

  @Override
  public void nodePublishVolume(
      NodePublishVolumeRequest request, StreamObserver<NodePublishVolumeResponse> reply) {
    Calls.reply(
        reply,
        () -> {
          String handle = Calls.required(request.getVolumeId(), "volume_id");
          Path path = path(request.getTargetPath(), "target_path");
          VolumeCapability capability = request.getVolumeCapability();
          Capabilities.check(capability);
          List<String> options = new ArrayList<>(capability.getMount().getMountFlagsList());
          if (Capabilities.isReadOnly(capability)) {
            options.add("ro");
          }
          Map<String, String> attributes = new TreeMap<>(request.getVolumeContextMap());
          attributes.keySet().removeIf(key -> key.startsWith(KUBELET_KEYS));
          var volume =
              new VolumeRequest(
                  VolumeRequest.nameOf(handle, path),
                  handle,
                  attributes,
                  options,
                  new TreeMap<>(request.getSecretsMap()));
          var target =
              new Target(
                  path,
                  request.getReadonly() || Capabilities.isReadOnly(capability),
                  group(capability),
                  pod(request.getVolumeContextMap()));
          boolean exclusive = Capabilities.isExclusive(capability);
          return targets.run(
              exclusive ? volume.name() : path.toString(),
              () -> {
                if (exclusive && volumes.isPublishedElsewhere(volume.name(), path)) {
                  throw Calls.failure(
                      Status.FAILED_PRECONDITION,
                      "the volume is ReadWriteOncePod, and another pod still has it");
                }
                volumes.publish(volume, target);
                return NodePublishVolumeResponse.getDefaultInstance();
              });
        });
  }

  @Override
  public void nodeUnpublishVolume(
      NodeUnpublishVolumeRequest request, StreamObserver<NodeUnpublishVolumeResponse> reply) {
    Calls.reply(
        reply,
        () -> {
          String handle = Calls.required(request.getVolumeId(), "volume_id");
          Path path = path(request.getTargetPath(), "target_path");
          return targets.run(
              path.toString(),
              () -> {
                volumes.unpublish(VolumeRequest.nameOf(handle, path), path);
                return NodeUnpublishVolumeResponse.getDefaultInstance();
              });
        });
  }

  @Override
  public void nodeGetVolumeStats(
      NodeGetVolumeStatsRequest request, StreamObserver<NodeGetVolumeStatsResponse> reply) {
    Calls.reply(
        reply,
        () -> {
          String handle = Calls.required(request.getVolumeId(), "volume_id");
          Path path =
              resolved(
                  Path.of(Calls.required(request.getVolumePath(), "volume_path")).toAbsolutePath());
          FuseCalls.Space space = volumes.space(VolumeRequest.nameOf(handle, path), path);
          return NodeGetVolumeStatsResponse.newBuilder()
              .addUsage(usage(VolumeUsage.Unit.BYTES, space.bytes(), space.freeBytes()))
              .addUsage(usage(VolumeUsage.Unit.INODES, space.inodes(), space.freeInodes()))
              .build();
        });
  }

  private static VolumeUsage usage(VolumeUsage.Unit unit, long total, long free) {
    return VolumeUsage.newBuilder()
        .setUnit(unit)
        .setTotal(total)
        .setAvailable(free)
        .setUsed(total - free)
        .build();
  }

  private static Path path(String text, String field) throws StatusException, IOException {
    if (!Calls.required(text, field).startsWith("/") || text.indexOf(0) >= 0) {
      throw Calls.failure(Status.INVALID_ARGUMENT, field + " must be an absolute path");
    }
    return resolved(Path.of(text).normalize());
  }

  /**
   * As the mount table spells it. The last name is left alone, because a dead mount may be there.
   */
  private static Path resolved(Path path) throws IOException {
    Path parent = path.getParent();
    return parent != null && Files.exists(parent)
        ? parent.toRealPath().resolve(path.getFileName())
        : path;
  }

  private static OptionalInt group(VolumeCapability capability) throws StatusException {
    String group = capability.getMount().getVolumeMountGroup();
    try {
      return group.isEmpty()
          ? OptionalInt.empty()
          : OptionalInt.of(Integer.parseUnsignedInt(group));
    } catch (NumberFormatException e) {
      throw Calls.failure(Status.INVALID_ARGUMENT, "volume_mount_group must be a number");
    }
  }

  private static @Nullable ObjectReference pod(Map<String, String> context) {
    String name = context.get(KUBELET_KEYS + "pod.name");
    return name == null
        ? null
        : new ObjectReferenceBuilder()
            .withApiVersion("v1")
            .withKind("Pod")
            .withName(name)
            .withNamespace(context.get(KUBELET_KEYS + "pod.namespace"))
            .withUid(context.getOrDefault(KUBELET_KEYS + "pod.uid", ""))
            .build();
  }
}
