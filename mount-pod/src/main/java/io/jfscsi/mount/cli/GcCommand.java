package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.maintenance.Gc;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BiConsumer;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "gc",
    description = "Find objects and records that belong to no file, and free them with --delete.",
    footer = {"  jfs gc redis://redis/1", "  jfs gc redis://redis/1 --compact --delete --yes"})
final class GcCommand extends Subcommand {
  private static final String MIN_AGE = "JFS_GC_SKIPPEDTIME";

  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Option(
      names = "--delete",
      description = "Delete what has leaked, expired trash, and the data of deleted files.")
  boolean delete;

  @Option(
      names = "--compact",
      description = "First rewrite the chunks that consist of several slices.")
  boolean compact;

  @Mixin Threads threads = new Threads(10);
  @Mixin Confirmation confirmation = new Confirmation();
  @Mixin Report report = new Report();

  @Override
  void run() throws FsException, IOException {
    Duration minAge = minAge();
    int workers = threads.count(this);
    Gc.Result result;
    try (Volume volume = Volume.open(url, VolumeOptions.forTool(!delete && !compact))) {
      if (delete) {
        confirmation.require(
            err(), "Delete the leaked objects and expired trash of " + volume.setting() + "?");
      }
      if (compact) {
        try (Progress progress = progress("Compacting", "files")) {
          LoggerFactory.getLogger(GcCommand.class)
              .info("compacted {} files", Gc.compact(volume, workers, progress));
        }
      }
      try (Progress progress = progress("Scanning", "records and objects")) {
        result = Gc.run(volume, delete, minAge, workers, progress);
      }
    }
    var objects = new Table("OBJECTS", "COUNT", "SIZE");
    BiConsumer<String, Gc.Amount> row =
        (name, some) -> objects.row(name, some.count(), Table.size(some.bytes()));
    row.accept("in use", result.inUse());
    row.accept("kept with the trash", result.trashHistory());
    row.accept("being deleted", result.beingDeleted());
    row.accept("too recent to judge", result.recent());
    row.accept("not this volume's", result.foreign());
    row.accept(delete ? "leaked, now deleted" : "leaked", result.leaked());
    report.print(
        out(),
        result,
        objects,
        new Table(delete ? "RECORDS DELETED" : "RECORDS", "COUNT")
            .row("inodes with no name", result.orphanInodes())
            .row("chunks with no inode", result.orphanChunks()));
    if (!delete
        && !report.json
        && result.leaked().count() + result.orphanInodes() + result.orphanChunks() > 0) {
      out().println("\n--delete frees what has leaked.");
    }
  }

  private Duration minAge() {
    String text = System.getenv().getOrDefault(MIN_AGE, "").strip();
    if (text.isEmpty()) {
      return Gc.DEFAULT_MIN_AGE;
    }
    if (!text.matches("\\d{1,9}")) {
      throw misuse(MIN_AGE + " must be a number of seconds");
    }
    return Duration.ofSeconds(Long.parseLong(text));
  }
}
