package io.jfscsi.csi.controller.backend;

import io.jfscsi.core.FsException;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.controller.volumes.Snapshots;
import io.jfscsi.csi.controller.volumes.Volumes;
import java.util.concurrent.locks.Lock;

/** A file system that is open for the length of one call. */
public record FileSystem(Credentials credentials, Volume client, Lock layout)
    implements AutoCloseable {
  public Volumes volumes() {
    return new Volumes(client.meta(), client.engine(), layout);
  }

  public Snapshots snapshots() {
    return new Snapshots(client.meta(), client.engine());
  }

  @Override
  public void close() throws FsException {
    client.close();
  }
}
