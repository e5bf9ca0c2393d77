package io.jfscsi.csi.controller.volumes;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Quota;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.QuotaId;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** Creates and grows the volumes of one file system. Every operation is safe to repeat. */
public final class Volumes {
  private final Workspace workspace;
  private final Register<VolumeRecord> register;
  private final Copies copies;
  private final Lock layout;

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
          Errno.EINVAL, path + " is the file system's root or is reserved, and cannot be a volume's");
    }
  }

  public Deletion deletion() {
    return new Deletion(workspace, register, copies, layout);
  }

  public @Nullable VolumeRecord find(String handle) throws FsException {
    VolumeRecord volume = register.get(handle);
    return volume == null || volume.released() ? null : volume;
  }

  /** An empty volume, or one more user of a directory that is already there. */
  public VolumeRecord create(String handle, VolumePath path, long capacityBytes)
      throws FsException {
    requireAssignable(path);
    layout.lock();
    try {
      return enrol(handle, path, workspace.mkdirs(path), capacityBytes, "");
    } finally {
      layout.unlock();
    }
  }

  /** A volume that holds all of the source's files when this returns. EFBIG if they do not fit. */
  public VolumeRecord createFrom(Source source, String handle, VolumePath path, long capacityBytes)
      throws FsException {
    requireAssignable(path);
    Node present = workspace.find(path);
    if (present != null && !copies.wasBuiltFor(handle, present)) {
      throw new FsException(
          Errno.EEXIST, path + " exists already, and a restore or clone needs a new directory");
    }
    VolumePath copy = present == null ? buildWithin(capacityBytes, handle, source) : null;
    VolumeRecord volume;
    layout.lock();
    try {
      if (copy != null) {
        workspace.move(copy, path);
      }
      copies.clear(handle);
      volume = enrol(handle, path, workspace.require(path), capacityBytes, source.handle());
    } finally {
      layout.unlock();
    }
    return volume;
  }

  private VolumePath buildWithin(long capacityBytes, String handle, Source source)
      throws FsException {
    try {
      VolumePath copy = copies.build(handle, source.path());
      if (capacityBytes > 0) {
        long used = raiseQuota(workspace.require(copy), capacityBytes).used().space();
        if (used > capacityBytes) {
          throw new FsException(
              Errno.EFBIG,
              "the source holds %d bytes, more than the %d asked for".formatted(used, capacityBytes));
        }
      }
      return copy;
    } catch (FsException e) {
      if (e.errno() != Errno.EIO) {
        copies.clear(handle);
      }
      throw e;
    }
  }

  private VolumeRecord enrol(
      String handle, VolumePath path, Node directory, long capacityBytes, String source)
      throws FsException {
    if (capacityBytes > 0) {
      raiseQuota(directory, capacityBytes);
    }
    var volume = new VolumeRecord(handle, path, directory.inode(), capacityBytes, source, false);
    register.put(handle, volume);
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
