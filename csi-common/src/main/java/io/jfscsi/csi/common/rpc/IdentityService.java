package io.jfscsi.csi.common.rpc;

import com.google.protobuf.BoolValue;
import io.grpc.stub.StreamObserver;
import io.jfscsi.csi.v1.GetPluginCapabilitiesRequest;
import io.jfscsi.csi.v1.GetPluginCapabilitiesResponse;
import io.jfscsi.csi.v1.GetPluginInfoRequest;
import io.jfscsi.csi.v1.GetPluginInfoResponse;
import io.jfscsi.csi.v1.IdentityGrpc;
import io.jfscsi.csi.v1.PluginCapability;
import io.jfscsi.csi.v1.PluginCapability.Service;
import io.jfscsi.csi.v1.PluginCapability.VolumeExpansion;
import io.jfscsi.csi.v1.ProbeRequest;
import io.jfscsi.csi.v1.ProbeResponse;
import java.util.Objects;

/** Describes the driver as a whole, so the answers are the same on every socket. */
final class IdentityService extends IdentityGrpc.IdentityImplBase {
  private final String driverName;

  IdentityService(String driverName) {
    this.driverName = driverName;
  }

  @Override
  public void getPluginInfo(
      GetPluginInfoRequest request, StreamObserver<GetPluginInfoResponse> reply) {
    String version =
        Objects.requireNonNullElse(getClass().getPackage().getImplementationVersion(), "dev");
    Calls.reply(
        reply,
        GetPluginInfoResponse.newBuilder().setName(driverName).setVendorVersion(version)::build);
  }

  @Override
  public void getPluginCapabilities(
      GetPluginCapabilitiesRequest request, StreamObserver<GetPluginCapabilitiesResponse> reply) {
    var controller = Service.newBuilder().setType(Service.Type.CONTROLLER_SERVICE);
    var expansion = VolumeExpansion.newBuilder().setType(VolumeExpansion.Type.ONLINE);
    Calls.reply(
        reply,
        GetPluginCapabilitiesResponse.newBuilder()
                .addCapabilities(PluginCapability.newBuilder().setService(controller))
                .addCapabilities(PluginCapability.newBuilder().setVolumeExpansion(expansion))
            ::build);
  }

  /** The socket opens only when start-up is over, so to answer is to be ready. */
  @Override
  public void probe(ProbeRequest request, StreamObserver<ProbeResponse> reply) {
    Calls.reply(reply, ProbeResponse.newBuilder().setReady(BoolValue.of(true))::build);
  }
}
