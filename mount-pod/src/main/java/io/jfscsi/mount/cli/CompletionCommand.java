package io.jfscsi.mount.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "completion",
    description = "Print a completion script for bash and zsh.",
    footer = {"  source <(jfs completion)", "  jfs completion > /etc/bash_completion.d/jfs"})
final class CompletionCommand extends Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "SHELL",
      description = "bash or zsh; one script serves both.")
  String shell = "bash";

  @Override
  void run() {
    if (!shell.matches("bash|zsh")) {
      throw misuse("there is completion for bash and zsh");
    }
    out().print(AutoComplete.bash("jfs", spec().root().commandLine()));
  }
}
