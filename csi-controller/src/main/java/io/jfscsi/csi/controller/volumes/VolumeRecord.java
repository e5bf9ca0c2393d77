package io.jfscsi.csi.controller.volumes;

import io.jfscsi.csi.common.settings.VolumePath;
import java.util.Map;

/**
 * A volume that the controller made.
 *
 * @param inode tells the directory from a later one at the same path; 0 until the volume is whole
 * @param capacityBytes 0 for no limit
 * @param source the handle of the snapshot or volume that it was copied from, or empty
 * @param attributes as first given to the provisioner, which may ask again when the claim is gone
 * @param released deleted, but its directory waits for the volumes inside it to go
 */
public record VolumeRecord(
    String handle,
    VolumePath path,
    long inode,
    long capacityBytes,
    String source,
    Map<String, String> attributes,
    boolean released) {
  /** Written first, so that whatever is made can be found by the handle. */
  static VolumeRecord begun(String handle, VolumePath path) {
    return new VolumeRecord(handle, path, 0, 0, "", Map.of(), false);
  }

  boolean isWhole() {
    return inode != 0;
  }

  VolumeRecord withCapacity(long bytes) {
    return new VolumeRecord(handle, path, inode, bytes, source, attributes, released);
  }

  VolumeRecord asReleased() {
    return new VolumeRecord(handle, path, inode, capacityBytes, source, attributes, true);
  }
}
