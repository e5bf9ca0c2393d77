package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.maintenance.Destruction;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.volume.VolumeOptions;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "destroy",
    description = "Delete a volume for good: its objects, backups and metadata.",
    footer = "  jfs destroy redis://redis/1 e94d66a8-2339-4abd-b8d8-6812df737892")
final class DestroyCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Parameters(
      index = "1",
      paramLabel = "UUID",
      description = "The volume's UUID, from 'jfs status'.")
  String uuid = "";

  @Option(
      names = "--force",
      description = "Do not ask, and go on although clients are connected or the bucket is gone.")
  boolean force;

  @Mixin Confirmation confirmation = new Confirmation();

  @Override
  void run() throws FsException, IOException {
    VolumeOptions options = VolumeOptions.forTool(false);
    try (Engine engine = Engines.open(url, options.engine())) {
      var destruction = new Destruction(engine, uuid, force);
      Setting setting = destruction.setting();
      if (!force) {
        confirmation.require(
            err(),
            "Destroy %s, with its %d inodes in %s and all its objects in %s? This cannot be undone."
                .formatted(
                    setting,
                    destruction.usedInodes(),
                    engine.address(),
                    Redaction.clean(setting.text("Bucket"))));
      }
      try (Progress progress = progress("Deleting", "objects")) {
        destruction.run(options.store(), progress);
      }
      out().println("Destroyed " + setting + ". Clients' cache directories are not touched.");
    }
  }
}
