package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.maintenance.ChangelogTail;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.io.IOException;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "changelog",
    description = "Follow the changes to a volume's metadata.",
    footer = {"  jfs changelog redis://redis/1", "  jfs changelog redis://redis/1 --from 100"})
final class ChangelogCommand extends Subcommand {
  private static final Duration POLL = Duration.ofMillis(200);

  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Option(
      names = "--from",
      paramLabel = "VERSION",
      description = "Start after this version (default: the latest).")
  long from;

  @Override
  void run() throws FsException, IOException {
    if (from < 0) {
      throw misuse("--from must not be negative");
    }
    try (Engine engine = Engines.open(url, EngineOptions.DEFAULTS)) {
      var tail = new ChangelogTail(engine, from);
      do {
        tail.poll((version, line) -> out().println(version + ": " + line));
      } while (isReadAfter(POLL));
    }
  }
}
