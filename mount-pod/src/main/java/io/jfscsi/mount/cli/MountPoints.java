package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.linux.FuseMounts;
import io.jfscsi.core.linux.MountTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Finds and clears mount points without asking a client that may be dead. */
final class MountPoints {
  private MountPoints() {}

  /** The path as the mount table shows it. Its last names need not exist. */
  static Path resolve(Path path) throws IOException {
    Path absolute = path.toAbsolutePath();
    Path parent = absolute.getParent();
    if (parent == null) {
      return absolute;
    }
    Path entry = resolve(parent).resolve(absolute.getFileName()).normalize();
    return MountTable.at(entry) == null && Files.isSymbolicLink(entry) ? entry.toRealPath() : entry;
  }

  static boolean holdsVolume(Path point) throws IOException {
    return MountTable.at(point) instanceof MountTable.Mount mount && mount.isJuiceFs();
  }

  /** Removes what a dead client left, and refuses a live mount unless forced. */
  static void requireFree(Path point, boolean force) throws FsException, IOException {
    while (holdsVolume(point) && FuseMounts.isDead(point)) {
      FuseMounts.unmount(point, true);
    }
    if (holdsVolume(point) && !force) {
      throw new FsException(
          Errno.EBUSY, "a volume is already mounted at " + point + "; unmount it, or give --force");
    }
    if (Files.exists(point) && !Files.isDirectory(point)) {
      throw new FsException(Errno.ENOTDIR, point + " is not a directory");
    }
  }
}
