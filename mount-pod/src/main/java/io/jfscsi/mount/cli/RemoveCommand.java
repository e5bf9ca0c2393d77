package io.jfscsi.mount.cli;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.control.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "rmr",
    description = "Remove trees inside the client, much faster than rm -r.",
    footer = {"  jfs rmr /mnt/jfs/tmp/build", "  jfs rmr --yes --skip-trash /mnt/jfs/scratch"})
final class RemoveCommand extends Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "Inside a mount. A symlink is removed, not followed.")
  List<Path> paths = List.of();

  @Option(names = "--skip-trash", description = "Delete for good. Only root may.")
  boolean skipTrash;

  @Option(
      names = {"-p", "--threads"},
      paramLabel = "N",
      description = "For a mount by JuiceFS; ours removes in batches. Default: 50.")
  int threads = 50;

  @Mixin Confirmation confirmation = new Confirmation();

  @Override
  void run() throws FsException, IOException, InterruptedException {
    List<Path> targets = new ArrayList<>();
    for (Path path : paths) {
      targets.add(locate(path));
    }
    confirmation.require(
        err(),
        "Remove "
            + Table.printable(
                targets.size() == 1 ? targets.getFirst().toString() : targets.size() + " paths")
            + " and everything below"
            + (skipTrash ? ", for good?" : "?"));
    try (Progress progress = progress("Removing", "entries")) {
      for (Path target : targets) {
        if (Files.notExists(target, LinkOption.NOFOLLOW_LINKS)) {
          continue;
        }
        Path parent = Objects.requireNonNull(target.getParent());
        long before = progress.count();
        try (var control = new ControlFile(parent, target)) {
          control.run(
              new Request.Remove(
                  Mounted.inode(parent),
                  Bytes.of(target.getFileName().toString()),
                  skipTrash,
                  Math.clamp(threads, 1, 255)),
              (count, _) -> progress.set(before + count));
        }
      }
    }
  }

  /** The real directory and the name in it. All paths are checked before any is removed. */
  private static Path locate(Path path) throws FsException, IOException {
    Path target = Mounted.entry(path);
    if (!Mounted.inSameMount(target, Objects.requireNonNull(target.getParent()))) {
      throw new FsException(Errno.EBUSY, path + " is a mount point");
    }
    Mounted.virtualFile(target.getParent(), ".control");
    return target;
  }
}
