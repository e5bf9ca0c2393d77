package io.jfscsi.mount.cli;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/** Finds a mount's virtual files from a path inside it. The mount may be ours or JuiceFS's. */
final class Mounted {
  private Mounted() {}

  static long inode(Path path) throws IOException {
    return (Long) Files.getAttribute(path, "unix:ino");
  }

  static boolean inSameMount(Path one, Path other) throws IOException {
    return Files.getAttribute(one, "unix:dev", LinkOption.NOFOLLOW_LINKS)
        .equals(Files.getAttribute(other, "unix:dev", LinkOption.NOFOLLOW_LINKS));
  }

  /** A name in a real directory. The name itself need not exist, and is not followed. */
  static Path entry(Path path) throws FsException, IOException {
    String name = Objects.toString(path.getFileName(), "");
    if (name.matches("\\.{0,2}") || Bytes.of(name).length() > 255) {
      throw new FsException(Errno.EINVAL, "'" + path + "' does not end in a file's name");
    }
    return Objects.requireNonNull(path.toAbsolutePath().getParent()).toRealPath().resolve(name);
  }

  /** The virtual file of this name, such as ".stats", in the mount that holds the path. */
  static Path virtualFile(Path path, String name) throws FsException, IOException {
    Path real = path.toRealPath();
    for (Path directory = real;
        directory != null && inSameMount(directory, real);
        directory = directory.getParent()) {
      for (Path file : List.of(directory.resolve(".jfs" + name), directory.resolve(name))) {
        // An ordinary file of that name must not be taken for it, and written to.
        if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
            && VirtualFiles.isVirtual(inode(file))) {
          return file;
        }
      }
    }
    throw new FsException(Errno.EINVAL, path + " is not inside a JuiceFS mount");
  }
}
