package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.maintenance.Fsck;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "fsck",
    description = "Name the damaged files and directories of a volume; exit 1 if there are any.",
    footer = {
      "  jfs fsck redis://redis/1",
      "  jfs fsck redis://redis/1 --path /projects --recursive --repair"
    })
final class FsckCommand extends Subcommand {
  private static final int MAX_IN_JSON = 100_000;

  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Option(
      names = "--path",
      paramLabel = "PATH",
      description = "Check only this file or directory of the volume.")
  @Nullable String path;

  @Option(
      names = {"-r", "--recursive"},
      description = "With --path, check all below it too.")
  boolean recursive;

  @Option(
      names = "--repair",
      description = "Repair directories' attributes, link counts and stats.")
  boolean repair;

  @Option(names = "--sync-dir-stat", description = "Count every directory's stats anew.")
  boolean recountAll;

  @Option(
      names = "--repair-dir-mode",
      paramLabel = "MODE",
      description = "Of a directory whose attributes were lost (default: ${DEFAULT-VALUE}).")
  String mode = "0755";

  @Mixin Report report = new Report();

  private record Findings(Fsck.Result summary, List<Fsck.Problem> problems) {}

  @Override
  void run() throws FsException {
    if (!mode.matches("0?[0-7]{1,4}")) {
      throw misuse("--repair-dir-mode must be octal, such as 0755");
    }
    var options = new Fsck.Options(path, recursive, repair, recountAll, Integer.parseInt(mode, 8));
    var problems = new ArrayList<Fsck.Problem>();
    Fsck.Result result;
    try (Volume volume = Volume.open(url, VolumeOptions.forTool(!repair && !recountAll));
        Progress progress = progress("Checking", "objects and entries")) {
      result =
          Fsck.run(
              volume,
              options,
              problem -> {
                if (!report.json) {
                  out()
                      .println(
                          Table.printable(
                              "%s (inode %d): %s%s"
                                  .formatted(
                                      problem.path(),
                                      problem.inode(),
                                      problem.what(),
                                      problem.repaired() ? "; repaired" : "")));
                } else if (problems.size() < MAX_IN_JSON) {
                  problems.add(problem);
                }
              },
              progress);
    }
    report.print(
        out(),
        new Findings(result, problems),
        new Table("DIRECTORIES", "FILES", "BLOCKS", "PROBLEMS", "REPAIRED")
            .row(
                result.directories(),
                result.files(),
                result.blocks(),
                result.damaged(),
                result.repaired()));
    if (result.damaged() > 0) {
      throw new FsException(
          Errno.EIO, "the volume is damaged: " + result.damaged() + " problem(s)");
    }
  }
}
