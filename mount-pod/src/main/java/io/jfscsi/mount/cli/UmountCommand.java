package io.jfscsi.mount.cli;

import com.google.gson.JsonParser;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.linux.FuseMounts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "umount",
    description = "Unmount a volume. Its client uploads what is staged, and exits.",
    footer = {"  jfs umount /mnt/jfs", "  jfs umount --flush /mnt/jfs"})
final class UmountCommand extends Subcommand {
  @Parameters(paramLabel = "MOUNTPOINT", description = "Where the volume is mounted.")
  Path mountPoint = Path.of("");

  @Option(
      names = {"-f", "--force"},
      description = "Detach it even while files are open.")
  boolean force;

  @Option(
      names = "--flush",
      description = "Return only once the client has uploaded everything and exited.")
  boolean flush;

  @Override
  void run() throws FsException, IOException {
    Path point = MountPoints.resolve(mountPoint);
    if (!MountPoints.holdsVolume(point)) {
      throw new FsException(Errno.EINVAL, "no volume is mounted at " + point);
    }
    Optional<ProcessHandle> client = flush ? client(point) : Optional.empty();
    FuseMounts.unmount(point, force);
    client.ifPresent(process -> process.onExit().join());
  }

  private static Optional<ProcessHandle> client(Path point) throws FsException, IOException {
    String config = Files.readString(Mounted.virtualFile(point, ".config"));
    return ProcessHandle.of(
        JsonParser.parseString(config).getAsJsonObject().get("Pid").getAsLong());
  }
}
