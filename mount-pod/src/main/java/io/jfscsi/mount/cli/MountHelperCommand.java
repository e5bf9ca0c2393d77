package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.options.OptionList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "mount-helper",
    description =
        "What mount(8) runs as mount.jfs for an fstab entry. It takes the options of 'jfs mount' without their dashes.",
    footer = {
      "  ln -s /opt/jfs/bin/mount.jfs /sbin/mount.jfs",
      "  echo 'redis://redis/1 /mnt/jfs jfs _netdev,cache-size=10G 0 0' >> /etc/fstab"
    })
final class MountHelperCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Parameters(index = "1", paramLabel = "MOUNTPOINT", description = "A directory.")
  String mountPoint = "";

  @Option(names = "-o", paramLabel = "OPTIONS", description = "Separated by commas.")
  List<String> options = List.of();

  @Option(names = "-f", description = "Check the options, but do not mount.")
  boolean fake;

  /** mount(8) may pass these on, and they mean nothing here. */
  @Option(
      names = {"-n", "-s"},
      hidden = true)
  boolean[] ignored = {};

  @Option(names = "-t", hidden = true)
  String type = "";

  private int status;

  @Override
  void run() throws FsException {
    if (options.stream().anyMatch(list -> list.matches("(.*,)?remount(,.*)?"))) {
      throw misuse("a mount's options cannot be changed: unmount it first");
    }
    OptionList list = OptionList.of(options);
    var _ = list.flags();
    String[] arguments =
        Stream.of(
                List.of("mount", "-d"),
                list.processArguments(),
                list.arguments(),
                List.of("--", url, mountPoint))
            .flatMap(List::stream)
            .toArray(String[]::new);
    status = fake ? 0 : Jfs.commandLine(arguments).setOut(out()).setErr(err()).execute(arguments);
  }

  @Override
  int status() {
    return status;
  }
}
