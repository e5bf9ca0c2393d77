package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.linux.FuseMounts;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.mount.process.HandOver;
import io.jfscsi.mount.process.OwnMount;
import io.jfscsi.mount.process.Supervisor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "serve",
    hidden = true,
    description = "What the driver runs in a mount pod or a sidecar.")
final class ServeCommand extends Subcommand {
  @Option(names = "--socket", paramLabel = "PATH", description = "Listen here for the node plugin.")
  @Nullable Path socket;

  @Option(names = "--settings", paramLabel = "FILE", description = "A sidecar's settings.")
  @Nullable Path settingsFile;

  @Option(names = "--mount-at", paramLabel = "PATH", description = "Where a sidecar mounts.")
  @Nullable Path mountPoint;

  @Override
  void run() throws FsException, IOException {
    if (socket != null && settingsFile == null) {
      new HandOver(new Supervisor(Objects.toString(mountPoint, "/jfs"), logEnvironment()))
          .run(socket);
    } else if (socket == null && settingsFile != null && mountPoint != null) {
      runSidecar(
          ClientSettings.fromJson(Files.readString(settingsFile)), MountPoints.resolve(mountPoint));
    } else {
      throw misuse("give --socket, or --settings and --mount-at");
    }
  }

  /**
   * It mounts over what a killed sidecar left: only that reaches containers which have bound the
   * directory.
   */
  private void runSidecar(ClientSettings settings, Path point) throws FsException, IOException {
    var mount = new OwnMount(new Supervisor(point.toString(), logEnvironment()), point);
    mount.start(settings, ClientFlags.parse(settings.mount()));
    mount.await(() -> {
      try {
        while (MountPoints.holdsVolume(point)) {
          FuseMounts.unmount(point, true);
        }
        Files.delete(point);
      } catch (IOException e) {
        LoggerFactory.getLogger(ServeCommand.class)
            .warn("cannot remove {}: {}", point, e.toString());
      }
    });
  }
}
