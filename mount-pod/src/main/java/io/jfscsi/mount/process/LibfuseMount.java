package io.jfscsi.mount.process;

import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.linux.FuseMounts;
import io.jfscsi.core.linux.MountTable;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import io.jfscsi.mount.libfuse.LibfuseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A mount through libfuse. It has no supervisor, as libfuse cannot adopt a descriptor. */
public final class LibfuseMount implements LocalMount {
  private static final Logger LOG = LoggerFactory.getLogger(LibfuseMount.class);

  private record Running(Volume volume, FileSystem files, LibfuseServer server, ClientFlags flags) {
    void close() throws FsException {
      server.close();
      LiveMount.close(files, volume, flags);
    }
  }

  private final Path point;
  private final CompletableFuture<Boolean> graceOver = new CompletableFuture<>();
  private final CompletableFuture<Integer> status = new CompletableFuture<>();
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
    VolumeOptions options = prepared.options();
    Volume volume =
        Volume.open(
            prepared.engine(), options.with(options.meta().forMount(point.toString(), 0, 1)));
    FileSystem files = FileSystem.open(volume, LiveMount.fileOptions(flags));
    var started = new Running(volume, files, new LibfuseServer(volume, files, flags), flags);
    try {
      started.server.start(point, OwnMount.kernelOptions(flags));
    } catch (FsException | IOException e) {
      started.close();
      throw e;
    }
    running = started;
    MountTable.Mount mount = MountTable.at(point);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> onSignal(mount)));
    LiveMount.startExtras(volume, flags);
    LOG.info("{} is ready at {}, through libfuse", name, point);
  }

  @Override
  public void await(Runnable lastStep) throws FsException {
    Running live = Objects.requireNonNull(running);
    try {
      CompletableFuture.anyOf(live.server.ended(), graceOver).join();
      live.close();
      lastStep.run();
      status.complete(0);
    } finally {
      status.complete(1);
    }
  }

  /** Whoever still has files open gets some time to finish. */
  private void onSignal(MountTable.@Nullable Mount ours) {
    Running live = Objects.requireNonNull(running);
    if (status.isDone()) {
      return;
    }
    try {
      if (!live.server.ended().isDone() && ours != null && ours.equals(MountTable.at(point))) {
        FuseMounts.unmount(point, true);
      }
    } catch (IOException e) {
      LOG.warn("{}", e.getMessage());
    }
    var _ = graceOver.completeOnTimeout(true, OwnMount.USERS_GRACE.toSeconds(), TimeUnit.SECONDS);
    Runtime.getRuntime().halt(status.join());
  }
}
