package io.jfscsi.csi.controller.volumes;

import static io.jfscsi.core.meta.Caller.ROOT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Namespace;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.csi.common.settings.VolumePath;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Steps on directories, by path, and the controller's own places in a file system. */
record Workspace(Metadata meta) {
  static final VolumePath HOME = new VolumePath(List.of(".jfs-csi"));
  static final VolumePath SNAPSHOTS = new VolumePath(List.of(".snapshots"));

  private static final Set<String> RESERVED =
      Set.of(HOME.name(), SNAPSHOTS.name(), ".trash", ".jfs.trash");

  /** A name that stands for a handle, whatever characters that has. */
  static String nameFor(String handle) {
    return handle.matches("[\\w-]{1,160}")
        ? handle
        : "~" + UUID.nameUUIDFromBytes(handle.getBytes(UTF_8));
  }

  /** Whether a directory can be one volume's own. */
  static boolean isAssignable(VolumePath path) {
    return !path.isRoot() && !RESERVED.contains(path.names().getFirst());
  }

  /** The directory at a path, or null. A symlink is not followed, and counts as nothing. */
  @Nullable Node find(VolumePath path) throws FsException {
    try {
      Node node = meta.trees().find(ROOT, path.relative());
      return node != null && node.attr().isDirectory() ? node : null;
    } catch (FsException e) {
      if (e.errno() == Errno.ENOTDIR) {
        return null;
      }
      throw e;
    }
  }

  Node require(VolumePath path) throws FsException {
    Node node = find(path);
    if (node == null) {
      throw new FsException(Errno.ENOENT, "the file system has no directory " + path);
    }
    return node;
  }

  boolean isEmpty(Node directory) throws FsException {
    return meta.listings().page(ROOT, directory.inode(), Bytes.EMPTY, 1, false).items().isEmpty();
  }

  /** Volumes are open to pods of any user; the controller's own directories only to root. */
  Node mkdirs(VolumePath path) throws FsException {
    return meta.trees().mkdirs(ROOT, path.relative(), isAssignable(path) ? 0777 : 0700);
  }

  void move(VolumePath from, VolumePath to) throws FsException {
    meta.namespace()
        .rename(
            ROOT,
            require(from.parent()).inode(),
            Bytes.of(from.name()),
            mkdirs(to.parent()).inode(),
            Bytes.of(to.name()),
            Namespace.NO_REPLACE);
  }

  /** Removes a tree, if it is there. */
  void removeTree(VolumePath path, boolean skipTrash) throws FsException {
    if (find(path) != null) {
      meta.trees()
          .remove(ROOT, require(path.parent()).inode(), Bytes.of(path.name()), skipTrash, _ -> {});
    }
  }

  /** Tells whether the directory is gone. It does not go to the trash. */
  boolean removeIfEmpty(VolumePath path) throws FsException {
    try {
      meta.attributes().set(ROOT, require(path).inode(), new AttrChange().flags(Attr.SKIP_TRASH));
      meta.namespace().rmdir(ROOT, require(path.parent()).inode(), Bytes.of(path.name()));
      return true;
    } catch (FsException e) {
      if (e.errno() != Errno.ENOTEMPTY && e.errno() != Errno.ENOENT) {
        throw e;
      }
      return e.errno() == Errno.ENOENT;
    }
  }
}
