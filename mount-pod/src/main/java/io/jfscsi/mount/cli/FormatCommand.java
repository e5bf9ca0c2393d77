package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.FormatOptions;
import io.jfscsi.core.volume.Formatter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "format",
    description = "Create a volume, or update the store, keys and limits of an existing one.",
    footer = {
      "  jfs format sqlite3://demo.db demo",
      "  ACCESS_KEY=... SECRET_KEY=... jfs format --storage s3 \\",
      "      --bucket https://data.s3.us-east-1.amazonaws.com redis://redis/1 shared"
    })
final class FormatCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Parameters(
      index = "1",
      paramLabel = "NAME",
      description = "The volume's name, and the prefix of its objects.")
  String name = "";

  @Mixin FormatOptions options = new FormatOptions();

  @Override
  void run() throws FsException {
    Formatter.validate(name, options);
    try (Engine engine = connect(url)) {
      Formatter.Result result = Formatter.format(engine, name, options, StoreOptions.defaults());
      Setting setting = result.setting();
      out()
          .printf(
              "%s %s (UUID %s): metadata in %s, data in %s%n",
              result.created() ? "Created" : "Kept",
              setting,
              setting.uuid(),
              engine.address(),
              Redaction.clean(setting.text("Bucket")));
    }
  }
}
