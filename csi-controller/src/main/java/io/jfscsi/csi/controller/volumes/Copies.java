package io.jfscsi.csi.controller.volumes;

import static io.jfscsi.core.meta.Caller.ROOT;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.csi.common.settings.VolumePath;

/**
 * Builds a copy of a directory aside, where it appears only when whole. Any step may be cut off and
 * repeated, also by another replica while the first is still at work.
 */
final class Copies {
  private static final VolumePath BUILDING = Workspace.HOME.child("building");
  private static final Bytes MADE_FOR = Bytes.of("trusted.jfs-csi.made-for");
  private static final String COPY = "copy";

  private final Workspace workspace;
  private final Metadata meta;
  private final Engine engine;

  Copies(Workspace workspace, Engine engine) {
    this.workspace = workspace;
    this.meta = workspace.meta();
    this.engine = engine;
  }

  /** Returns the place of the finished copy, for the caller to move. */
  VolumePath build(String handle, VolumePath source) throws FsException {
    if (source.isRoot()) {
      throw new FsException(
          Errno.EINVAL,
          "a volume that is the whole file system cannot be copied; give it a subPath");
    }
    VolumePath site = siteOf(handle);
    // Removing the site stops an earlier attempt from attaching. If it cannot go, that one is done.
    if (workspace.find(site) != null && workspace.removeIfEmpty(site)) {
      discardUnattachable();
    }
    Node copy = workspace.find(site.child(COPY));
    if (copy == null) {
      long original = workspace.require(source).inode();
      long parent = workspace.mkdirs(site).inode();
      copy = meta.trees().copy(ROOT, original, parent, Bytes.of(COPY), true, 0, _ -> {});
    }
    meta.xattrs().set(ROOT, copy.inode(), MADE_FOR, Bytes.of(handle), 0);
    return site.child(COPY);
  }

  boolean wasBuiltFor(String handle, Node directory) throws FsException {
    return Bytes.of(handle).equals(meta.xattrs().get(ROOT, directory.inode(), MADE_FOR));
  }

  /** Removes whatever is left aside for a handle. */
  void clear(String handle) throws FsException {
    if (workspace.find(siteOf(handle)) != null) {
      workspace.removeTree(siteOf(handle), true);
      discardUnattachable();
    }
  }

  /** An unfinished copy whose future parent is gone need not wait for the daily cleanup. */
  private void discardUnattachable() throws FsException {
    for (Key.Detached top : engine.members(new Group.DetachedNodes()).keySet()) {
      Attr attr = engine.get(new Key.Inode(top.inode()));
      if (attr == null) {
        continue;
      }
      Attr parent = engine.get(new Key.Inode(attr.parent()));
      if (parent == null) {
        meta.trees().discardClone(top.inode(), _ -> {});
      }
    }
  }

  private static VolumePath siteOf(String handle) {
    return BUILDING.child(Workspace.nameFor(handle));
  }
}
