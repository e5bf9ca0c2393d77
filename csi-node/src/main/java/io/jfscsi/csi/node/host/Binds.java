package io.jfscsi.csi.node.host;

import io.jfscsi.core.linux.FuseMounts;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.MountTable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Binds a volume's mount into pods. Nothing here sends a request to the file system. */
public final class Binds {
  private static final int MS_BIND = 4096;
  private static final int MS_REMOUNT = 32;
  private static final Map<String, Integer> RESTRICTIONS =
      Map.of("ro", 1, "nosuid", 2, "nodev", 4, "noexec", 8);

  private Binds() {}

  /** Leaves exactly one mount on the target, whatever an earlier attempt left there. */
  public static void bind(Path source, Path target, boolean readOnly) throws IOException {
    MountTable.Mount mount = MountTable.at(source);
    if (mount == null || !mount.isJuiceFs()) {
      throw new IOException(
          source
              + " was unmounted by something other than the driver; restart the volume's pods on this node");
    }
    unmountAll(target);
    Files.createDirectories(target);
    if (!readOnly) {
      mount(source, target, MS_BIND);
      return;
    }
    // A remount does not propagate to the node, but a bind of a read-only mount arrives read-only.
    Path staging = Files.createTempDirectory("read-only");
    try {
      mount(source, staging, MS_BIND);
      int kept =
          mount.options().stream().mapToInt(option -> RESTRICTIONS.getOrDefault(option, 0)).sum();
      mount(source, staging, MS_BIND | MS_REMOUNT | kept | 1);
      mount(staging, target, MS_BIND);
    } finally {
      remove(staging);
    }
  }

  /** Unmounts all that is stacked on the directory, and removes it. */
  public static void remove(Path point) throws IOException {
    unmountAll(point);
    Files.deleteIfExists(point);
  }

  private static void unmountAll(Path point) throws IOException {
    while (MountTable.at(point) != null) {
      FuseMounts.unmount(point, true);
    }
  }

  private static void mount(Path source, Path target, int flags) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      Libc.MOUNT.require(
          "cannot bind the volume at " + target,
          arena.allocateFrom(source.toString()).address(),
          arena.allocateFrom(target.toString()).address(),
          0,
          flags,
          0);
    }
  }
}
