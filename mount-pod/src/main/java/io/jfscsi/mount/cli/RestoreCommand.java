package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.maintenance.TrashRestore;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.volume.Compatibility;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "restore",
    description =
        "Rebuild the trees that were deleted in some hours, and put them back with --put-back.",
    footer = {
      "  jfs restore redis://redis/1 2026-05-10-01",
      "  jfs restore redis://redis/1 2026-05-10-01 2026-05-10-02 --put-back"
    })
final class RestoreCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "HOUR",
      description = "The name of a directory in .trash.")
  List<String> hours = new ArrayList<>();

  @Option(
      names = "--put-back",
      description = "Move the entries out of the trash, to where they were.")
  boolean putBack;

  @Mixin Threads threads = new Threads(10);
  @Mixin Report report = new Report();

  @Override
  void run() throws FsException {
    TrashRestore.Result result;
    try (Engine engine = connect(url)) {
      Setting setting = Metadata.loadSetting(engine);
      Compatibility.check(setting);
      try (Metadata meta = Metadata.open(engine, setting, MetaOptions.forTool(false), null);
          Progress progress = progress("Restoring", "entries")) {
        result = TrashRestore.run(engine, meta, hours, putBack, threads.count(this), progress);
      }
    }
    report.print(
        out(),
        result,
        new Table("REBUILT", "PUT BACK", "READY FOR --put-back", "FAILED")
            .row(result.rebuilt(), result.putBack(), result.waiting(), result.failed()));
    if (result.failed() > 0) {
      throw new FsException(
          Errno.EIO, result.failed() + " could not be restored and are still in the trash");
    }
  }
}
