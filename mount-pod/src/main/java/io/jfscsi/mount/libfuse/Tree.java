package io.jfscsi.mount.libfuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Namespace;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;

/** Operations on paths, which are absolute and lead through no symlink. */
record Tree(FileSystem files, VirtualFiles virtual) {
  /** A directory, and a name in it. */
  record Place(long parent, Bytes name) {}

  /** jnr-fuse hands over text, in which different bytes that are not UTF-8 look the same. */
  static Bytes bytes(String text) throws FsException {
    if (text.indexOf('\uFFFD') >= 0) {
      throw new FsException(Errno.EINVAL, "libfuse mounts take only names in UTF-8");
    }
    return Bytes.of(text);
  }

  Namespace namespace() {
    return files.meta().namespace();
  }

  long inode(Caller caller, String path) throws FsException {
    long inode = Inodes.ROOT;
    for (String part : path.split("/", -1)) {
      if (!part.isEmpty()) {
        Bytes name = bytes(part);
        inode =
            virtual.lookup(inode, name) instanceof Node node
                ? node.inode()
                : namespace().lookup(caller, inode, name).inode();
      }
    }
    return inode;
  }

  /** An inode that is about to be changed. */
  long changeable(Caller caller, String path) throws FsException {
    long inode = inode(caller, path);
    if (VirtualFiles.isVirtual(inode)) {
      throw new FsException(Errno.EPERM, "a virtual file cannot be changed");
    }
    return inode;
  }

  /** A name that is about to be made, moved or removed. */
  Place place(Caller caller, String path) throws FsException {
    int slash = path.lastIndexOf('/');
    var place =
        new Place(inode(caller, path.substring(0, slash)), bytes(path.substring(slash + 1)));
    if (virtual.lookup(place.parent, place.name) != null) {
      throw new FsException(Errno.EPERM, path + " is a virtual file");
    }
    return place;
  }

  /** Makes the next walk along a path ask the engine. */
  void distrust(String path) throws FsException {
    for (int slash = path.indexOf('/'); slash >= 0 && slash + 1 < path.length(); ) {
      int next = path.indexOf('/', slash + 1);
      namespace()
          .distrust(
              inode(Caller.ROOT, path.substring(0, slash)),
              bytes(path.substring(slash + 1, next < 0 ? path.length() : next)));
      slash = next;
    }
  }

  Attr attr(long inode) throws FsException {
    return VirtualFiles.isVirtual(inode) ? virtual.attr(inode) : files.attributes(inode).attr();
  }

  void make(Caller caller, String path, NewNode what) throws FsException {
    Place place = place(caller, path);
    namespace().create(caller, place.parent, place.name, what);
  }

  void link(Caller caller, String existing, String path) throws FsException {
    Place place = place(caller, path);
    namespace().link(caller, changeable(caller, existing), place.parent, place.name);
  }

  void unlink(Caller caller, String path) throws FsException {
    Place place = place(caller, path);
    namespace().unlink(caller, place.parent, place.name);
  }

  void rmdir(Caller caller, String path) throws FsException {
    Place place = place(caller, path);
    namespace().rmdir(caller, place.parent, place.name);
  }

  void rename(Caller caller, String oldPath, String newPath) throws FsException {
    Place from = place(caller, oldPath);
    Place to = place(caller, newPath);
    namespace().rename(caller, from.parent, from.name, to.parent, to.name, 0);
  }

  void change(Caller caller, String path, AttrChange change) throws FsException {
    files.setAttributes(caller, changeable(caller, path), change);
  }
}
