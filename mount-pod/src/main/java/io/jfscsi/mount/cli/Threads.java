package io.jfscsi.mount.cli;

import picocli.CommandLine.Option;

/** The {@code --threads} option of a maintenance command. */
final class Threads {
  private static final int MAX = 256;

  @Option(
      names = {"-p", "--threads"},
      paramLabel = "N",
      description = "Requests in flight (default: ${DEFAULT-VALUE}).")
  int count;

  Threads(int usual) {
    count = usual;
  }

  int count(Subcommand command) {
    return command.within("--threads", count, 1, MAX);
  }
}
