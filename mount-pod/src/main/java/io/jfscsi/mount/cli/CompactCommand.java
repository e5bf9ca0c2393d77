package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.control.Request;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "compact",
    description = "Merge the slices of files that were written in many pieces.",
    footer = "  jfs compact /mnt/jfs/db")
final class CompactCommand extends Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "Files or directories inside a mount, which you may write.")
  List<Path> paths = List.of();

  @Option(
      names = {"-p", "--threads"},
      paramLabel = "N",
      description = "Files at a time. Default: 10.")
  int threads = 10;

  @Override
  void run() throws FsException, IOException, InterruptedException {
    for (Path path : paths) {
      try (var control = new ControlFile(path, path);
          Progress progress = progress("Compacting", "files")) {
        control.run(
            new Request.Compact(Mounted.inode(path), within("--threads", threads, 1, 65535)),
            (_, done) -> progress.set(done));
      }
    }
  }
}
