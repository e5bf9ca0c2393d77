package io.jfscsi.csi.controller.volumes;

import static io.jfscsi.core.meta.Caller.ROOT;

import com.google.gson.Gson;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Xattrs;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.Node;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records of one kind, as JSON in extended attributes of the controller's directory. They live in
 * the file system because a call to delete brings only a handle, and can come before any PV exists.
 */
final class Register<T> {
  private static final Gson JSON = new Gson();

  private final Workspace workspace;
  private final Engine engine;
  private final Xattrs xattrs;
  private final String prefix;
  private final Class<T> type;

  Register(Workspace workspace, Engine engine, String kind, Class<T> type) {
    this.workspace = workspace;
    this.engine = engine;
    this.xattrs = workspace.meta().xattrs();
    this.prefix = "trusted.jfs-csi." + kind + ".";
    this.type = type;
  }

  @Nullable T get(String handle) throws FsException {
    Node home = workspace.find(Workspace.HOME);
    Bytes value = home == null ? null : xattrs.get(ROOT, home.inode(), key(handle));
    return value == null ? null : JSON.fromJson(value.toString(), type);
  }

  List<T> all() throws FsException {
    return engine
        .members(new Group.Xattrs(workspace.mkdirs(Workspace.HOME).inode()))
        .entrySet()
        .stream()
        .filter(xattr -> xattr.getKey().name().startsWith(Bytes.of(prefix)))
        .map(xattr -> JSON.fromJson(xattr.getValue().toString(), type))
        .toList();
  }

  void put(String handle, T value) throws FsException {
    long home = workspace.mkdirs(Workspace.HOME).inode();
    xattrs.set(ROOT, home, key(handle), Bytes.of(JSON.toJson(value)), 0);
  }

  void remove(String handle) throws FsException {
    if (get(handle) != null) {
      xattrs.remove(ROOT, workspace.require(Workspace.HOME).inode(), key(handle));
    }
  }

  private Bytes key(String handle) {
    return Bytes.of(prefix + Workspace.nameFor(handle));
  }
}
