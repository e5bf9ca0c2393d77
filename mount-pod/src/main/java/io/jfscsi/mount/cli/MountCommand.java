package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.options.FuseFlags;
import io.jfscsi.mount.process.LibfuseMount;
import io.jfscsi.mount.process.Link;
import io.jfscsi.mount.process.LocalMount;
import io.jfscsi.mount.process.OwnMount;
import io.jfscsi.mount.process.Supervisor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "mount",
    description = "Mount a volume, and serve it until it is unmounted.",
    footer = {
      "  jfs mount redis://redis/1 /mnt/jfs",
      "  jfs mount -d --cache-size 10G --subdir team-a redis://redis/1 /mnt/jfs"
    })
final class MountCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Parameters(
      index = "1",
      paramLabel = "MOUNTPOINT",
      description = "A directory; it is created if missing.")
  Path mountPoint = Path.of("");

  @Option(
      names = {"-d", "--background"},
      description = "Return once mounted, and go on in the background.")
  boolean background;

  @Option(
      names = {"-f", "--foreground"},
      hidden = true)
  boolean foreground;

  @Option(
      names = "--log",
      paramLabel = "FILE",
      description =
          "The log of a background mount. Default: /var/log/jfs.log for root, else ~/.juicefs/jfs.log.")
  @Nullable Path log;

  @Option(names = "--force", description = "Mount even where a volume is mounted already.")
  boolean force;

  @Option(names = "--update-fstab", description = "Also add this mount to /etc/fstab.")
  boolean updateFstab;

  @Mixin ClientFlags flags = new ClientFlags();

  @Override
  void run() throws FsException, IOException {
    flags.validate();
    if (updateFstab) {
      Fstab.requirePrivate(Fstab.TABLE, url);
    }
    Path point = MountPoints.resolve(mountPoint);
    if (background && !foreground && !Daemon.isThisProcess()) {
      MountPoints.requireFree(point, force);
      Daemon.start(spec().root().commandLine().getParseResult().originalArgs(), log);
      return;
    }
    LocalMount mount =
        flags.fuse().transport() == FuseFlags.Transport.LIBFUSE
            ? new LibfuseMount(point)
            : new OwnMount(new Supervisor(point.toString(), logEnvironment()), point);
    try {
      MountPoints.requireFree(point, force);
      mount.start(new ClientSettings(url, "", Map.of(), clientArguments(), Map.of(), 0), flags);
    } catch (FsException | IOException e) {
      Daemon.report(Link.failure(e));
      throw e;
    }
    if (updateFstab) {
      Fstab.record(url, point, clientArguments());
    }
    Daemon.report(Signal.of(Signal.Type.SERVING));
    mount.await(() -> {});
  }

  /** The client's flags as they were given, each as one argument. */
  private List<String> clientArguments() {
    var arguments = new ArrayList<String>();
    for (CommandLine.Model.OptionSpec option :
        spec().commandLine().getParseResult().matchedOptionsSet()) {
      if (Objects.requireNonNull(spec().mixins().get("flags")).findOption(option.longestName())
          != null) {
        List<String> values =
            option.arity().max() == 0
                ? List.of(String.valueOf(option.<Object>getValue()))
                : option.originalStringValues();
        values.forEach(value -> arguments.add(option.longestName() + "=" + value));
      }
    }
    return arguments;
  }
}
