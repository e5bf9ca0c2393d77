package io.jfscsi.csi.node.host;

import io.jfscsi.core.linux.FuseMounts;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.MountTable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A volume's one FUSE mount on the node, with the descriptors that keep it alive between clients.
 */
public final class FuseMount {
  private static final String SOURCE_PREFIX = "jfs-csi:";

  private final Path point;
  private final List<Integer> descriptors;

  private FuseMount(Path point, List<Integer> descriptors) {
    this.point = point;
    this.descriptors = new ArrayList<>(descriptors);
  }

  /** Mounts in place of whatever was there. Requests wait until a client serves the device. */
  public static FuseMount create(Path point, List<String> flags) throws IOException {
    Binds.remove(point);
    Files.createDirectories(point);
    List<String> options = new ArrayList<>(List.of("nosuid", "nodev", "allow_other"));
    options.addAll(flags);
    return new FuseMount(
        point, List.of(FuseMounts.mount(point, SOURCE_PREFIX + point.getFileName(), options)));
  }

  /** Takes the descriptors that a client kept while the plugin was away. */
  public static FuseMount adopt(Path point, List<Integer> descriptors) {
    return new FuseMount(point, descriptors);
  }

  /**
   * Whether this is the named volume's mount, or a bind of it, and not one of JuiceFS's own driver.
   */
  public static boolean belongsTo(String volume, MountTable.Mount mount) {
    return mount.isJuiceFs() && mount.source().equals(SOURCE_PREFIX + volume);
  }

  /** The device, then the memfd once there is one. */
  public int[] descriptors() {
    return descriptors.stream().mapToInt(Integer::intValue).toArray();
  }

  /** Keeps the memfd, which comes last, and closes anything else. */
  public void hold(List<Integer> received) {
    List<Integer> others = new ArrayList<>(received);
    if (descriptors.size() == 1 && !others.isEmpty()) {
      descriptors.add(others.removeLast());
    }
    others.forEach(descriptor -> Libc.CLOSE.call(descriptor));
  }

  public void widenReadahead() throws IOException {
    MountTable.Mount mount = MountTable.at(point);
    if (mount != null) {
      FuseMounts.widenReadahead(mount);
    }
  }

  /** Ends the connection even if a container still has a copy of the mount. Waiting calls fail. */
  public void abort() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      Libc.UMOUNT2.call(
          arena
              .allocateFrom(point.toString())
              .address(), /* MNT_FORCE | MNT_DETACH | UMOUNT_NOFOLLOW */
          1 | 2 | 8);
    }
    descriptors.forEach(descriptor -> Libc.CLOSE.call(descriptor));
    descriptors.clear();
    Binds.remove(point);
  }
}
