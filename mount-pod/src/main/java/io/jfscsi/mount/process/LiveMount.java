package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.metrics.MountMetrics;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.mount.fuse.FuseServer;
import io.jfscsi.mount.fuse.RequestLimits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;

/** A volume that this process serves. */
final class LiveMount {
  private final ServedVolume served;
  private final FuseServer server;

  /**
   * Waits until any predecessor has ended, takes over its session and its state, and starts to
   * answer.
   */
  LiveMount(
      Preparation prepared, int device, SharedState state, String mountPoint, RequestLimits limits)
      throws FsException, IOException {
    state.own();
    long identity = identity(prepared);
    long before = state.get(SharedState.Word.VOLUME);
    if (before != 0 && before != identity) {
      throw new FsException(
          Errno.EINVAL,
          "a live mount cannot move to another file system or directory, or between read-only and writable");
    }
    long epoch = state.get(SharedState.Word.EPOCH) + 1;
    state.set(SharedState.Word.EPOCH, epoch);
    state.set(SharedState.Word.VOLUME, identity);
    Volume volume = prepared.open(mountPoint, state.get(SharedState.Word.SESSION), (int) epoch);
    state.set(SharedState.Word.SESSION, volume.meta().session().id());
    FileSystem files = FileSystem.resume(volume, prepared.fileOptions(), state);
    served = new ServedVolume(prepared, volume, files);
    server = new FuseServer(device, state, volume, files, prepared.flags(), limits);
    server.start();
    MountMetrics.TAKE_OVERS.add(epoch - 1.0);
  }

  private static long identity(Preparation prepared) throws FsException {
    String directory = Path.of("/", prepared.flags().subdir()).normalize().toString();
    long uuid = Metadata.loadSetting(prepared.engine()).uuid().hashCode();
    return uuid << 32
        | (directory.hashCode() & 0x3FFF_FFFFL) << 2
        | (prepared.flags().readOnly() ? 3 : 1);
  }

  ServedVolume served() {
    return served;
  }

  CompletableFuture<Boolean> ended() {
    return server.ended();
  }

  void close() throws FsException {
    server.close();
    served.close();
  }
}
