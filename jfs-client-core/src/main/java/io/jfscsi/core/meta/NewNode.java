package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.record.FileType;

/**
 * What to create.
 *
 * @param umask applied unless the directory has a default ACL
 * @param target a symlink's target; else empty
 */
public record NewNode(FileType type, int mode, int umask, int rdev, Bytes target) {
  public static NewNode file(int mode, int umask) {
    return new NewNode(FileType.FILE, mode, umask, 0, Bytes.EMPTY);
  }

  public static NewNode directory(int mode, int umask) {
    return new NewNode(FileType.DIRECTORY, mode, umask, 0, Bytes.EMPTY);
  }

  public static NewNode symlink(Bytes target) {
    return new NewNode(FileType.SYMLINK, 0777, 0, 0, target);
  }
}
