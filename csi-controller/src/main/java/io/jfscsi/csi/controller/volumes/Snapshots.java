package io.jfscsi.csi.controller.volumes;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.csi.common.settings.VolumePath;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Takes and deletes the snapshots of one file system. Every operation is safe to repeat. */
public final class Snapshots {
  private final Workspace workspace;
  private final Register<Taken> register;
  private final Copies copies;

  /** A finished snapshot. Its size is what it would count against a quota. */
  public record Taken(String source, long sizeBytes, long epochMillis) {}

  public Snapshots(Metadata meta, Engine engine) {
    this.workspace = new Workspace(meta);
    this.register = new Register<>(workspace, engine, "snapshot", Taken.class);
    this.copies = new Copies(workspace, engine);
  }

  /** EEXIST if the name belongs to a snapshot of another volume. */
  public @Nullable Taken find(SnapshotId id) throws FsException {
    Taken taken = register.get(id.name());
    if (taken != null && !taken.source().equals(id.source())) {
      throw new FsException(
          Errno.EEXIST, "the snapshot " + id.name() + " exists, and is of " + taken.source());
    }
    return taken;
  }

  public Taken take(SnapshotId id, VolumePath source) throws FsException {
    long started = Instant.now().toEpochMilli();
    if (workspace.find(id.path()) == null) {
      workspace.move(copies.build(id.handle(), source), id.path());
    }
    copies.clear(id.handle());
    long size = workspace.meta().trees().usageBelow(workspace.require(id.path()).inode()).space();
    var taken = new Taken(id.source(), size, started);
    register.put(id.name(), taken);
    return taken;
  }

  public void delete(SnapshotId id) throws FsException {
    // Moved aside first, so that nothing is ever restored from half a snapshot.
    VolumePath aside = Deletion.aside(id.handle());
    workspace.removeTree(aside, false);
    if (workspace.find(id.path()) != null) {
      workspace.move(id.path(), aside);
    }
    Taken taken = register.get(id.name());
    if (taken != null && taken.source().equals(id.source())) {
      register.remove(id.name());
    }
    workspace.removeTree(aside, false);
    workspace.removeIfEmpty(id.path().parent());
    copies.clear(id.handle());
  }
}
