package io.jfscsi.core.fs;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Recently;
import io.jfscsi.core.fs.read.ChunkMaps;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.Seen;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Opens and creates files. {@code request} names the call to a successor, for {@link
 * Handles#openedFor}; 0 will do without one.
 */
public final class Opening {
  private static final int MAX_TRIES = 10;

  /** An open file, and its attributes as the engine had them. */
  public record Opened(Handle handle, Attr attr) {}

  private final FileSystem files;
  private final Metadata meta;
  private final ChunkMaps maps;
  private final @Nullable Recently<Long> recentlyOpened;

  Opening(FileSystem files, Metadata meta, ChunkMaps maps, Duration openCache) {
    this.files = files;
    this.meta = meta;
    this.maps = maps;
    recentlyOpened = openCache.isZero() ? null : new Recently<>(100_000, openCache);
  }

  /**
   * Opens a file as it is now.
   *
   * @param byName whether to refuse with ESTALE if the name that led to the inode no longer does
   */
  public Opened open(Caller caller, long inode, int flags, long request, boolean byName)
      throws FsException {
    // Only a caller that does nothing but append has no use for the file's true length.
    if ((flags & (3 | Handle.APPEND)) != (Handle.WRITE_ONLY | Handle.APPEND)) {
      files.placeAppends(inode);
    }
    meta.contents().retain(inode);
    try {
      Attr attr = current(inode, byName);
      if (!attr.isFile()) {
        throw new FsException(
            attr.isDirectory() ? Errno.EISDIR : Errno.EINVAL, "not a regular file");
      }
      boolean truncate = (flags & Handle.TRUNCATE) != 0;
      int access =
          ((flags & 3) == Handle.WRITE_ONLY ? 0 : Access.READ)
              | ((flags & 3) != Handle.READ_ONLY || truncate ? Access.WRITE : 0);
      meta.contents()
          .requireOpenable(
              caller, new Node(inode, attr), access, (flags & Handle.APPEND) != 0 && !truncate);
      if (truncate) {
        var change = new AttrChange().length(0).byHandle();
        attr =
            files.setAttributes(caller, inode, caller.isRoot() ? change : change.killPrivileges());
      }
      return new Opened(addHandle(inode, flags, request), attr);
    } catch (FsException | RuntimeException e) {
      meta.contents().release(inode);
      throw e;
    }
  }

  private Attr current(long inode, boolean byName) throws FsException {
    if (recentlyOpened != null && recentlyOpened.contains(inode)) {
      return meta.attributes().get(inode).attr();
    }
    Contents.Opened opened = meta.contents().open(inode);
    if (opened.moved() && byName) {
      throw new FsException(Errno.ESTALE, "the name now leads to another file");
    }
    maps.put(inode, opened.attr(), 0, opened.firstChunk());
    if (recentlyOpened != null) {
      recentlyOpened.add(inode);
    }
    return opened.attr();
  }

  /**
   * As open(2) with O_CREAT: unless the flags are exclusive, a file that is there already is
   * opened.
   */
  public Opened create(
      Caller caller, long parent, Bytes name, NewNode what, int flags, long request)
      throws FsException {
    for (int tries = 1; ; tries++) {
      try {
        Node node = meta.namespace().create(caller, parent, name, what);
        meta.contents().retain(node.inode());
        return adopt(node, flags, request);
      } catch (FsException e) {
        if (e.errno() != Errno.EEXIST || (flags & Handle.EXCLUSIVE) != 0 || tries == MAX_TRIES) {
          throw e;
        }
      }
      // The kernel believed the file to be new, so it has checked no permission on it.
      var unchecked =
          new Caller(
              caller.uid(),
              caller.gid(),
              caller.pid(),
              caller.groups(),
              false,
              caller.interrupted(),
              caller.lane());
      Seen existing = meta.namespace().find(caller, parent, name);
      if (existing != null && !existing.attr().isFile()) {
        throw new FsException(
            existing.attr().isDirectory() ? Errno.EISDIR : Errno.ESTALE,
            "'" + name + "' is not a regular file");
      }
      try {
        if (existing != null) {
          return open(unchecked, existing.inode(), flags, request, true);
        }
      } catch (FsException e) {
        if (e.errno() != Errno.ESTALE) {
          throw e;
        }
      }
    }
  }

  /** As open(2) with O_TMPFILE. */
  public Opened createUnnamed(Caller caller, long parent, NewNode what, int flags, long request)
      throws FsException {
    return adopt(meta.namespace().createUnnamed(caller, parent, what), flags, request);
  }

  private Opened adopt(Node node, int flags, long request) throws FsException {
    try {
      return new Opened(addHandle(node.inode(), flags, request), node.attr());
    } catch (FsException e) {
      meta.contents().release(node.inode());
      throw e;
    }
  }

  private Handle addHandle(long inode, int flags, long request) throws FsException {
    return markIfWriter(files.handles().add(inode, flags, request, false));
  }

  /** Takes on a file that a predecessor opened. */
  void inherit(Handle handle) {
    meta.contents().retain(handle.inode());
    markIfWriter(handle);
  }

  private Handle markIfWriter(Handle handle) {
    if (handle.isWritable()) {
      meta.contents().markWriter(handle.inode());
    }
    return handle;
  }

  public Handle openDirectory(long inode, long request) throws FsException {
    return files.handles().add(inode, Handle.READ_ONLY, request, true);
  }
}
