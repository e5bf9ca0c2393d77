package io.jfscsi.mount.process;

import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.linux.FuseMounts;
import io.jfscsi.core.linux.MountTable;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.mount.libfuse.LibfuseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A mount through libfuse. It has no supervisor, as libfuse cannot adopt a descriptor. */
public final class LibfuseMount implements LocalMount {
  private static final Logger LOG = LoggerFactory.getLogger(LibfuseMount.class);

  private record Running(ServedVolume served, LibfuseServer server) {
    void close() throws FsException {
      server.close();
      served.close();
    }
  }

  private final Path point;
  private final CompletableFuture<Boolean> graceOver = new CompletableFuture<>();
  private final ExitOnSignal exit = new ExitOnSignal();
  private @Nullable Running running;

  /**
   * @param point absolute, and free of symlinks
   */
  public LibfuseMount(Path point) {
    this.point = point;
  }

  @Override
  public void start(ClientSettings settings, ClientFlags given) throws FsException, IOException {
    Preparation prepared = Preparation.connect(settings, MemoryPlan.ofThisProcess(), false);
    String name = prepared.provide();
    ClientFlags flags = prepared.flags();
    Files.createDirectories(point);
    Volume volume = prepared.open(point.toString(), 0, 1);
    FileSystem files = FileSystem.open(volume, prepared.fileOptions());
    var started =
        new Running(
            new ServedVolume(prepared, volume, files), new LibfuseServer(volume, files, flags));
    try {
      started.server.start(point, OwnMount.kernelOptions(flags));
    } catch (FsException | IOException e) {
      started.close();
      throw e;
    }
    running = started;
    MountTable.Mount mount = MountTable.at(point);
    exit.install(() -> detach(started, mount), () -> graceOver.complete(true));
    started.served.startExtras();
    LOG.info("{} is ready at {}, through libfuse", name, point);
  }

  @Override
  public void await(Runnable lastStep) throws FsException {
    Running live = Objects.requireNonNull(running);
    try {
      CompletableFuture.anyOf(live.server.ended(), graceOver).join();
      live.close();
      lastStep.run();
      exit.ended(true);
    } finally {
      exit.ended(false);
    }
  }

  private void detach(Running live, MountTable.@Nullable Mount ours) {
    try {
      if (!live.server.ended().isDone() && ours != null && ours.equals(MountTable.at(point))) {
        FuseMounts.unmount(point, true);
      }
    } catch (IOException e) {
      LOG.warn("{}", e.getMessage());
    }
  }
}
