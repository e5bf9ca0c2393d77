package io.jfscsi.csi.controller.volumes;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.VolumePath;
import java.util.Optional;

/** A snapshot's handle, {@code NAME|SOURCE}, and its directory. Both are those of JuiceFS. */
public record SnapshotId(String name, String source, VolumePath path) {
  public static SnapshotId of(String name, String source) throws FsException {
    VolumePath sourcePath = VolumePath.parse(source);
    VolumePath namePath = VolumePath.parse(name);
    if (sourcePath.isRoot() || namePath.names().size() != 1 || name.matches(".*[/|].*")) {
      throw new FsException(
          Errno.EINVAL, "a snapshot needs a source volume, and a name without '/' or '|'");
    }
    return new SnapshotId(name, source, Workspace.SNAPSHOTS.resolve(sourcePath).resolve(namePath));
  }

  /** Empty if the text is no handle at all, and so names a snapshot that does not exist. */
  public static Optional<SnapshotId> parse(String handle) throws FsException {
    int bar = handle.indexOf('|');
    return bar < 0
        ? Optional.empty()
        : Optional.of(of(handle.substring(0, bar), handle.substring(bar + 1)));
  }

  public String handle() {
    return name + "|" + source;
  }
}
