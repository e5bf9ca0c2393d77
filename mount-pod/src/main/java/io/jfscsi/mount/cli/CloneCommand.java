package io.jfscsi.mount.cli;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "clone",
    description =
        "Copy a file or tree without copying its data. The copy appears whole or not at all.",
    footer = "  jfs clone -p /mnt/jfs/datasets/v1 /mnt/jfs/datasets/v2")
final class CloneCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "SRC", description = "Inside a mount.")
  Path source = Path.of("");

  @Parameters(
      index = "1",
      paramLabel = "DST",
      description = "A new name in the same mount, or a directory with a slash at the end.")
  String destination = "";

  @Option(
      names = {"-p", "--preserve"},
      description = "Keep owners, modes and times.")
  boolean preserve;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "For a mount by JuiceFS; ours copies in batches. Default: 4.")
  int threads = 4;

  @Override
  void run() throws FsException, IOException, InterruptedException {
    Path from = source.toRealPath();
    Path to =
        Mounted.entry(
            destination.endsWith("/")
                ? Path.of(destination, Objects.toString(from.getFileName(), ""))
                : Path.of(destination));
    Path parent = Objects.requireNonNull(to.getParent());
    if (Files.exists(to, LinkOption.NOFOLLOW_LINKS)) {
      throw new FsException(Errno.EEXIST, to + " exists already");
    }
    if (!Mounted.inSameMount(from, parent)) {
      throw new FsException(Errno.EXDEV, from + " and " + to + " are not in one mount");
    }
    if (to.startsWith(from)) {
      throw new FsException(Errno.EINVAL, to + " is inside " + from);
    }
    var request =
        new Request.Clone(
            Mounted.inode(from),
            Mounted.inode(Objects.requireNonNullElse(from.getParent(), from)),
            Mounted.inode(parent),
            Bytes.of(to.getFileName().toString()),
            umask(),
            preserve,
            Math.clamp(threads, 1, 255));
    try (var control = new ControlFile(parent, source);
        Progress progress = progress("Cloning", "entries")) {
      control.run(request, (count, _) -> progress.set(count));
    }
  }

  private static int umask() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("Umask:"))
        .map(line -> Integer.parseInt(line.replaceAll("\\D", ""), 8))
        .findAny()
        .orElse(022);
  }
}
