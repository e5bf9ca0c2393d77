package io.jfscsi.mount.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.control.Replies;
import io.jfscsi.core.control.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "warmup",
    description = "Fill a mount's cache with files, drop them from it, or see how much it holds.",
    footer = {"  jfs warmup /mnt/jfs/datasets/train", "  jfs warmup --check --file paths.txt"})
final class WarmupCommand extends Subcommand {
  private static final int PATHS_PER_REQUEST = 10_000;

  private record Outcome(long files, long bytes, @Nullable Long cachedBytes) {}

  @Parameters(
      arity = "0..*",
      paramLabel = "PATH",
      description = "Files or directories inside one mount.")
  List<Path> arguments = List.of();

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "More paths, one on each line.")
  @Nullable Path list;

  @Option(
      names = {"-p", "--threads"},
      paramLabel = "N",
      description = "Concurrent downloads. Default: 50.")
  int threads = 50;

  @Option(
      names = {"-b", "--background"},
      description = "Return at once; the mount logs a failure.")
  boolean background;

  @Option(names = "--evict", description = "Drop the files from the cache.")
  boolean evict;

  @Option(names = "--check", description = "Only report how much is cached.")
  boolean check;

  @Mixin Report report = new Report();

  @Override
  void run() throws FsException, IOException, InterruptedException {
    if (check && (evict || background)) {
      throw misuse("--check goes with neither --evict nor --background");
    }
    List<Path> paths = paths();
    Path first = paths.getFirst().toRealPath();
    // Inode numbers also work where only a part of the mount is bound, as in a container.
    List<String> inodes = new ArrayList<>();
    for (Path path : paths) {
      if (!Mounted.inSameMount(first, path.toRealPath())) {
        throw new FsException(Errno.EXDEV, path + " is not in the same mount as " + first);
      }
      inodes.add("inode:" + Mounted.inode(path));
    }
    Request.Action action =
        check ? Request.Action.CHECK : evict ? Request.Action.EVICT : Request.Action.FILL;
    long files = 0, bytes = 0, missing = 0;
    try (var control = new ControlFile(first, first);
        Progress progress = progress(check ? "Checking" : evict ? "Evicting" : "Fetching", "MiB")) {
      for (int from = 0; from < inodes.size(); from += PATHS_PER_REQUEST) {
        long before = bytes;
        var request =
            new Request.Warm(
                inodes.subList(from, Math.min(inodes.size(), from + PATHS_PER_REQUEST)),
                within("--threads", threads, 1, 65535),
                background,
                action);
        Replies.Cached reply =
            control.ask(
                request, Replies.Cached.class, (_, done) -> progress.set((before + done) >> 20));
        files += reply.fileCount();
        bytes += reply.totalBytes();
        missing += reply.missBytes();
      }
    }
    if (!background) {
      var table =
          new Table()
              .row("Files", files)
              .row(check ? "Size" : evict ? "Evicted" : "Fetched", Table.size(bytes));
      report.print(
          out(),
          new Outcome(files, bytes, check ? bytes - missing : null),
          check
              ? table.row(
                  "Cached",
                  Table.size(bytes - missing) + " (" + Table.share(bytes - missing, bytes) + ")")
              : table);
    }
  }

  private List<Path> paths() throws IOException {
    List<Path> paths = new ArrayList<>(arguments);
    if (list != null) {
      for (String line :
          new String(Files.readAllBytes(list), UTF_8)
              .replace("\ufeff", "")
              .lines()
              .filter(text -> !text.isBlank())
              .toList()) {
        // Spaces around a line are a slip, unless a file really has them.
        paths.add(Path.of(Files.exists(Path.of(line)) ? line : line.strip()));
      }
    }
    if (paths.isEmpty()) {
      throw misuse("give at least one PATH");
    }
    return paths;
  }
}
