package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.log.Logs;
import io.jfscsi.core.log.Logs.Verbosity;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.volume.ClientVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The root command. A failure is one line on standard error: exit 2 for bad usage, else 1. */
@Command(
    name = "jfs",
    version = Jfs.VERSION,
    description = "Creates, mounts and maintains JuiceFS-format volumes.",
    footerHeading = "%nTry it with no server:%n",
    footer = {
      "  jfs format sqlite3://demo.db demo",
      "  jfs mount -d sqlite3://demo.db ./mnt",
      "%n'jfs COMMAND --help' shows a command's options and examples."
    })
public final class Jfs {
  static final String VERSION = "jfs " + ClientVersion.RELEASE + " (JuiceFS 1.4.1 format)";

  private static final List<String> UNSUPPORTED =
      List.of("gateway", "webdav", "sync", "mdtest", "debug");
  private static final List<String> SECRET_OPTIONS = List.of("--secret-key", "--session-token");

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Print the version.")
  boolean version;

  @Option(
      names = {"-v", "--verbose", "--debug"},
      scope = ScopeType.INHERIT,
      description = "Log details.")
  boolean verbose;

  @Option(
      names = {"-q", "--quiet"},
      scope = ScopeType.INHERIT,
      description = "Log only warnings and errors, and show no progress.")
  boolean quiet;

  @Option(names = "--trace", scope = ScopeType.INHERIT, hidden = true)
  boolean trace;

  @Option(
      names = "--log-level",
      scope = ScopeType.INHERIT,
      paramLabel = "LEVEL",
      description = "trace, debug, info, warn or error.")
  @Nullable String logLevel = System.getenv("JFS_LOG_LEVEL");

  @Option(
      names = "--log-format",
      scope = ScopeType.INHERIT,
      paramLabel = "FORMAT",
      description = "text or json.")
  String logFormat = System.getenv().getOrDefault("JFS_LOG_FORMAT", "text");

  /** Accepted so that JuiceFS command lines work; there is no colour and no agent to turn off. */
  @Option(
      names = {"--no-color", "--no-agent"},
      scope = ScopeType.INHERIT,
      hidden = true)
  boolean ignored;

  public static void main(String[] args) {
    System.exit(commandLine(args).execute(args));
  }

  /** The parser for these arguments. It knows only the command that they name, to start fast. */
  static CommandLine commandLine(String... args) {
    hideSecrets(args);
    var jfs = new Jfs();
    var root = new CommandLine(jfs);
    Commands.needed(commandName(args)).forEach(root::addSubcommand);
    return root.setExpandAtFiles(false)
        .setOverwrittenOptionsAllowed(true)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setUsageHelpAutoWidth(true)
        .setParameterExceptionHandler((e, _) -> refuse(e))
        .setExecutionExceptionHandler((e, command, _) -> fail(e, command))
        .setExecutionStrategy(parsed -> {
          try {
            Logs.configure(jfs.logEnvironment());
          } catch (IllegalArgumentException e) {
            throw new ParameterException(root, e.getMessage());
          }
          return new CommandLine.RunLast().execute(parsed);
        });
  }

  /**
   * The variables that make {@link Logs#configure(Map)} in a child process log as this one does.
   */
  public Map<String, String> logEnvironment() {
    return Map.of("JFS_LOG_LEVEL", verbosity().name(), "JFS_LOG_FORMAT", logFormat);
  }

  Verbosity verbosity() {
    if (trace || verbose) {
      return trace ? Verbosity.TRACE : Verbosity.DEBUG;
    }
    return quiet ? Verbosity.WARN : Verbosity.parse(Objects.requireNonNullElse(logLevel, ""));
  }

  private static String commandName(String[] args) {
    for (int i = 0; i < args.length; i++) {
      if (!args[i].startsWith("-") && (i == 0 || !args[i - 1].matches("--log-(level|format)"))) {
        return args[i];
      }
    }
    return "";
  }

  private static void hideSecrets(String[] args) {
    for (int i = 0; i < args.length; i++) {
      Redaction.hidePasswordOf(args[i]);
      if (i > 0 && SECRET_OPTIONS.contains(args[i - 1])) {
        Redaction.hide(args[i]);
      }
    }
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
        message =
            UNSUPPORTED.contains(first)
                ? "'" + first + "' is not supported"
                : "unknown command '" + first + "'";
      }
    }
    String name = command.getCommandSpec().qualifiedName();
    command
        .getErr()
        .println(Redaction.clean(name + ": " + message + " (see '" + name + " --help')"));
    return CommandLine.ExitCode.USAGE;
  }

  private static int fail(Exception e, CommandLine command) {
    LoggerFactory.getLogger(Jfs.class).debug("the command failed", e);
    String name = command.getCommandSpec().qualifiedName();
    command.getErr().println(Redaction.clean(name + ": " + describe(e)));
    return 1;
  }

  private static String describe(Exception failure) {
    return switch (failure) {
      case UncheckedIOException e -> describe(Objects.requireNonNull(e.getCause()));
      case NoSuchFileException e -> e.getFile() + ": no such file or directory";
      case AccessDeniedException e -> e.getFile() + ": permission denied";
      case FsException _, IOException _ ->
          Objects.requireNonNullElse(failure.getMessage(), failure.toString());
      default -> failure + " (--verbose shows where)";
    };
  }
}
