package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.control.Replies;
import io.jfscsi.core.control.Request;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "info",
    description = "Show a file's or directory's size, paths, objects and locks.",
    footer = {
      "  jfs info /mnt/jfs/model.bin",
      "  jfs info -r /mnt/jfs/datasets",
      "  cd /mnt/jfs && jfs info --inode 42"
    })
final class InfoCommand extends Subcommand {
  @Parameters(arity = "1..*", paramLabel = "PATH", description = "Inside a mount.")
  List<String> subjects = List.of();

  @Option(
      names = {"-i", "--inode"},
      description = "The arguments are inode numbers in the mount of the current directory.")
  boolean byInode;

  @Option(
      names = {"-r", "--recursive"},
      description = "Add up everything below a directory.")
  boolean recursive;

  @Option(
      names = "--strict",
      description = "Count entries instead of using the directories' stats.")
  boolean strict;

  @Option(names = "--raw", description = "List slices instead of objects.")
  boolean raw;

  @Mixin Report report = new Report();

  @Override
  void run() throws FsException, IOException, InterruptedException {
    for (String subject : subjects) {
      if (byInode && !subject.matches("\\d{1,18}")) {
        throw misuse("'" + subject + "' is not an inode number");
      }
      Path path = Path.of(byInode ? "." : subject);
      Replies.Info info;
      try (var control = new ControlFile(path, Path.of(subject));
          Progress progress = progress("Counting", "entries")) {
        info =
            control.ask(
                new Request.Info(
                    byInode ? Long.parseLong(subject) : Mounted.inode(path),
                    recursive,
                    raw,
                    strict),
                Replies.Info.class,
                (count, _) -> progress.set(count));
      }
      if (info.failed()) {
        throw new FsException(Errno.EIO, subject + ": " + info.reason());
      }
      report.print(out(), Replies.JSON.toJsonTree(info), overview(info), pieces(info), locks(info));
      if (info.truncated()) {
        err().println("The file has more pieces than are listed.");
      }
      if (subjects.size() > 1 && !report.json) {
        out().println();
      }
    }
  }

  private static Table overview(Replies.Info info) {
    var table = new Table();
    Replies.orEmpty(info.paths()).forEach(path -> table.row("Path", path));
    Replies.Totals totals = info.summary();
    table
        .row("Inode", info.ino())
        .row("Files", totals.files())
        .row("Directories", totals.dirs())
        .row("Length", Table.size(totals.length()) + " (" + totals.length() + " bytes)")
        .row("Size", Table.size(totals.size()) + " (" + totals.size() + " bytes)");
    return info.tier() instanceof Replies.TierInfo tier && tier.id() != 0
        ? table.row("Tier", tier.id() + " " + tier.storageClass())
        : table;
  }

  private Table pieces(Replies.Info info) {
    var table = new Table("CHUNK", raw ? "SLICE" : "OBJECT", "SIZE", "OFFSET", "LENGTH");
    Replies.orEmpty(info.chunks())
        .forEach(piece ->
            table.row(
                piece.chunkIndex(),
                piece.id() == 0 ? "(hole)" : piece.id(),
                piece.size(),
                piece.off(),
                piece.len()));
    Replies.orEmpty(info.objects())
        .forEach(piece ->
            table.row(
                piece.chunkIndex(),
                piece.key().isEmpty() ? "(hole)" : piece.key(),
                piece.size(),
                piece.off(),
                piece.len()));
    return table;
  }

  private static Table locks(Replies.Info info) {
    var table = new Table("LOCK", "SESSION", "OWNER", "MODE", "PID", "FROM", "TO");
    Replies.orEmpty(info.flocks())
        .forEach(lock -> table.row("flock", lock.sid(), lock.owner(), lock.type()));
    Replies.orEmpty(info.plocks())
        .forEach(lock ->
            table.row(
                "POSIX",
                lock.sid(),
                lock.owner(),
                lock.type() == 0 ? "R" : "W",
                lock.pid(),
                lock.start(),
                lock.end()));
    return table;
  }
}
