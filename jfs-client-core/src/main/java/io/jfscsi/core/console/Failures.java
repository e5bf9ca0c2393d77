package io.jfscsi.core.console;

import io.jfscsi.core.FsException;
import io.jfscsi.core.log.Redaction;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Makes a failure one line on standard error: exit 2 for bad usage, else 1. */
public final class Failures {
  private Failures() {}

  /** Applies to the subcommands that were added so far. */
  public static CommandLine reportedBy(CommandLine root) {
    return root.setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setUsageHelpAutoWidth(true)
        .setParameterExceptionHandler((e, _) -> refuse(e))
        .setExecutionExceptionHandler((e, command, _) -> fail(e, command));
  }

  private static int refuse(ParameterException e) {
    CommandLine command = e.getCommandLine();
    String message = String.valueOf(e.getMessage());
    if (e instanceof UnmatchedArgumentException unmatched && !unmatched.getUnmatched().isEmpty()) {
      // Only the first word, without its value: what follows a mistyped option may be a secret.
      String first = unmatched.getUnmatched().getFirst().replaceFirst("^(-[^=]*)=.*", "$1");
      if (first.startsWith("-")) {
        message = "unknown option " + first;
      } else if (command.getSubcommands().isEmpty()) {
        message = "too many arguments";
      } else {
        message = "there is no command '" + first + "'";
      }
    }
    String name = command.getCommandSpec().qualifiedName();
    command
        .getErr()
        .println(Redaction.clean(name + ": " + message + " (see '" + name + " --help')"));
    return CommandLine.ExitCode.USAGE;
  }

  private static int fail(Exception e, CommandLine command) {
    LoggerFactory.getLogger(Failures.class).debug("the command failed", e);
    String name = command.getCommandSpec().qualifiedName();
    command.getErr().println(Redaction.clean(name + ": " + describe(e)));
    return 1;
  }

  private static String describe(Exception failure) {
    return switch (failure) {
      case UncheckedIOException e -> describe(Objects.requireNonNull(e.getCause()));
      case NoSuchFileException e -> e.getFile() + ": no such file or directory";
      case AccessDeniedException e -> e.getFile() + ": permission denied";
      case FileAlreadyExistsException e -> e.getFile() + " exists already";
      case FsException _, IOException _ ->
          Objects.requireNonNullElse(failure.getMessage(), failure.toString());
      default -> failure + " (--verbose shows where)";
    };
  }
}
