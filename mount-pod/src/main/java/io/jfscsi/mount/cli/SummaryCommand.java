package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.control.Replies;
import io.jfscsi.core.control.Request;
import io.jfscsi.core.meta.record.FileType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "summary",
    description = "Show what takes up the space below a directory.",
    footer = {"  jfs summary /mnt/jfs", "  jfs summary --depth 1 --entries 50 --csv /mnt/jfs/home"})
final class SummaryCommand extends Subcommand {
  @Parameters(paramLabel = "PATH", description = "Inside a mount.")
  Path path = Path.of("");

  @Option(
      names = {"-d", "--depth"},
      paramLabel = "N",
      description = "Levels to show, up to 10. Default: 2.")
  int depth = 2;

  @Option(
      names = {"-e", "--entries"},
      paramLabel = "N",
      description = "The largest entries to show in each directory, up to 255. Default: 10.")
  int entries = 10;

  @Option(
      names = "--strict",
      description = "Count entries instead of using the directories' stats.")
  boolean strict;

  @Option(names = "--csv", description = "Print comma-separated values, with sizes in bytes.")
  boolean csv;

  @Mixin Report report = new Report();

  @Override
  void run() throws FsException, IOException, InterruptedException {
    Replies.Summary summary;
    try (var control = new ControlFile(path, path);
        Progress progress = progress("Counting", "entries")) {
      summary =
          control.ask(
              new Request.Summarize(
                  Mounted.inode(path),
                  within("--depth", depth, 0, 10),
                  within("--entries", entries, 0, 255),
                  strict),
              Replies.Summary.class,
              (count, _) -> progress.set(count));
      control.requireSuccess(summary.errno());
    }
    if (csv) {
      out().println("PATH,SIZE,DIRS,FILES");
      lines(summary.tree())
          .forEach(line ->
              out()
                  .println(
                      quoted(name(line))
                          + ","
                          + line.size()
                          + ","
                          + line.dirs()
                          + ","
                          + line.files()));
      return;
    }
    var table = new Table("PATH", "SIZE", "DIRS", "FILES");
    lines(summary.tree())
        .forEach(line -> table.row(name(line), Table.size(line.size()), line.dirs(), line.files()));
    report.print(out(), Replies.JSON.toJsonTree(summary.tree()), table);
  }

  private static Stream<Replies.Tree> lines(Replies.Tree tree) {
    return Stream.concat(
        Stream.of(tree), Replies.orEmpty(tree.children()).stream().flatMap(SummaryCommand::lines));
  }

  private static String name(Replies.Tree line) {
    return line.type() == FileType.DIRECTORY.code() || line.path().isEmpty()
        ? line.path() + "/"
        : line.path();
  }

  private static String quoted(String field) {
    return field.matches("[^\",\r\n]*") ? field : '"' + field.replace("\"", "\"\"") + '"';
  }
}
