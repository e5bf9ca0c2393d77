package io.jfscsi.csi.common.rpc;

import io.grpc.Status;
import io.grpc.StatusException;
import io.jfscsi.csi.v1.VolumeCapability;
import java.util.Optional;

/** What a request's volume capability asks for. */
public final class Capabilities {
  private Capabilities() {}

  /** Why the driver cannot offer the capability, if it cannot. */
  public static Optional<String> objection(VolumeCapability capability) {
    if (capability.hasBlock()) {
      return Optional.of("block volumes are not offered; use volumeMode Filesystem");
    }
    if (!capability.hasMount()) {
      return Optional.of("volume_capability is required");
    }
    return switch (capability.getAccessMode().getMode()) {
      case UNKNOWN, UNRECOGNIZED -> Optional.of("the access mode is missing or unknown");
      default -> Optional.empty();
    };
  }

  public static void check(VolumeCapability capability) throws StatusException {
    Optional<String> objection = objection(capability);
    if (objection.isPresent()) {
      throw Calls.failure(Status.INVALID_ARGUMENT, objection.get());
    }
  }

  public static boolean isReadOnly(VolumeCapability capability) {
    return switch (capability.getAccessMode().getMode()) {
      case SINGLE_NODE_READER_ONLY, MULTI_NODE_READER_ONLY -> true;
      default -> false;
    };
  }

  public static boolean isExclusive(VolumeCapability capability) {
    return capability.getAccessMode().getMode()
        == VolumeCapability.AccessMode.Mode.SINGLE_NODE_SINGLE_WRITER;
  }
}
