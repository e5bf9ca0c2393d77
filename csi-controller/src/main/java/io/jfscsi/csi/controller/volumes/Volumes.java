package io.jfscsi.csi.controller.volumes;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Quota;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.csi.common.settings.VolumePath;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** Creates and grows the volumes of one file system. Every operation is safe to repeat. */
public final class Volumes {
  private final Workspace workspace;
  private final Register<VolumeRecord> register;
  private final Copies copies;
  private final Lock layout;

  /** A volume to make. A capacity of 0 sets no quota. */
  public record Order(
      String handle, VolumePath path, long capacityBytes, Map<String, String> attributes) {}

  /** The snapshot or volume that a new volume starts as. */
  public record Source(String handle, VolumePath path) {}

  /** {@code layout} is held while a directory is given to a volume or taken from one. */
  public Volumes(Metadata meta, Engine engine, Lock layout) {
    this.workspace = new Workspace(meta);
    this.register = new Register<>(workspace, engine, "volume", VolumeRecord.class);
    this.copies = new Copies(workspace, engine);
    this.layout = layout;
  }

  public static void requireAssignable(VolumePath path) throws FsException {
    if (!Workspace.isAssignable(path)) {
      throw new FsException(
          Errno.EINVAL,
          path
              + " is the file system's root or is reserved, and cannot be a volume's; change pathPattern, or use a static PV");
    }
  }

  public Deletion deletion() {
    return new Deletion(workspace, register, copies, layout);
  }

  public @Nullable VolumeRecord find(String handle) throws FsException {
    VolumeRecord volume = register.get(handle);
    return volume == null || volume.released() || !volume.isWhole() ? null : volume;
  }

  /** Whether an attempt that was cut off had another directory in mind. */
  public boolean wasBegunElsewhere(Order order) throws FsException {
    return register.get(order.handle()) instanceof VolumeRecord volume
        && !volume.isWhole()
        && !volume.path().equals(order.path());
  }

  private void begin(Order order) throws FsException {
    if (register.get(order.handle()) == null) {
      register.put(order.handle(), VolumeRecord.begun(order.handle(), order.path()));
    }
  }

  /** An empty volume, or one more user of a directory that is already there. */
  public VolumeRecord create(Order order) throws FsException {
    requireAssignable(order.path());
    layout.lock();
    try {
      begin(order);
      return enrol(order, workspace.mkdirs(order.path()), "");
    } finally {
      layout.unlock();
    }
  }

  /** A volume that holds all of the source's files when this returns. EFBIG if they do not fit. */
  public VolumeRecord createFrom(Source source, Order order) throws FsException {
    requireAssignable(order.path());
    VolumePath copy = isAttached(order) ? null : build(source, order);
    layout.lock();
    try {
      if (copy != null && !isAttached(order)) {
        begin(order);
        workspace.move(copy, order.path());
      }
      copies.clear(order.handle());
      return enrol(order, workspace.require(order.path()), source.handle());
    } catch (FsException e) {
      throw abandon(order, e);
    } finally {
      layout.unlock();
    }
  }

  private boolean isAttached(Order order) throws FsException {
    Node present = workspace.find(order.path());
    if (present != null && !copies.wasBuiltFor(order.handle(), present)) {
      throw new FsException(
          Errno.EEXIST,
          order.path() + " exists already, and a restore or clone needs a new directory");
    }
    return present != null;
  }

  private VolumePath build(Source source, Order order) throws FsException {
    try {
      VolumePath copy = copies.build(order.handle(), source.path());
      if (order.capacityBytes() > 0) {
        long used = raiseQuota(workspace.require(copy), order.capacityBytes()).used().space();
        if (used > order.capacityBytes()) {
          throw new FsException(
              Errno.EFBIG,
              "the source holds %d bytes, more than the %d asked for; ask for a larger volume"
                  .formatted(used, order.capacityBytes()));
        }
      }
      return copy;
    } catch (FsException e) {
      throw abandon(order, e);
    }
  }

  /** After an outage the call is repeated; after any other failure it may not be. */
  private FsException abandon(Order order, FsException failure) throws FsException {
    if (failure.errno() != Errno.EIO) {
      copies.clear(order.handle());
    }
    return failure;
  }

  private VolumeRecord enrol(Order order, Node directory, String source) throws FsException {
    if (order.capacityBytes() > 0) {
      raiseQuota(directory, order.capacityBytes());
    }
    var volume =
        new VolumeRecord(
            order.handle(),
            order.path(),
            directory.inode(),
            order.capacityBytes(),
            source,
            order.attributes(),
            false);
    register.put(order.handle(), volume);
    return volume;
  }

  public void expand(String handle, VolumePath path, long capacityBytes) throws FsException {
    requireAssignable(path);
    raiseQuota(workspace.require(path), capacityBytes);
    VolumeRecord volume = find(handle);
    if (volume != null && volume.capacityBytes() < capacityBytes) {
      register.put(handle, volume.withCapacity(capacityBytes));
    }
  }

  /** Never lowers one: volumes that share a directory get the largest of their sizes. */
  private Quota raiseQuota(Node directory, long bytes) throws FsException {
    QuotaId id = QuotaId.directory(directory.inode());
    Quota present = workspace.meta().quotas().get(id);
    return present != null && present.limits().spaceBytes() >= bytes
        ? present
        : workspace.meta().quotas().set(id, new Limits(bytes, -1));
  }
}
