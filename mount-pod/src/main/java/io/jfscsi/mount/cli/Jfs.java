package io.jfscsi.mount.cli;

import io.jfscsi.core.console.Failures;
import io.jfscsi.core.log.Logs;
import io.jfscsi.core.log.Logs.Verbosity;
import io.jfscsi.core.volume.ClientVersion;
import io.jfscsi.mount.process.Supervisor;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The root command. */
@Command(
    name = "jfs",
    version = Jfs.VERSION,
    description = "Creates, mounts and maintains JuiceFS-format volumes.",
    footerHeading = "%nTry it with no server:%n",
    footer = {
      "  jfs format sqlite3://demo.db demo",
      "  jfs mount -d sqlite3://demo.db ./mnt",
      "%n'jfs COMMAND --help' shows a command's options and examples.",
      "'jfs doctor --help' is about volumes in a Kubernetes cluster."
    })
public final class Jfs {
  static final String VERSION = "jfs " + ClientVersion.RELEASE + " (JuiceFS 1.4.1 format)";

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

  public static void main(String[] args) throws IOException {
    SecretArguments.hideInProcessList(args);
    Daemon.detach();
    if (isAboutToServe(args)) {
      Supervisor.startWorkerEarly();
    }
    System.exit(commandLine(args).execute(args.length == 0 ? new String[] {"--help"} : args));
  }

  /** The parser for these arguments. It knows only the command that they name, to start fast. */
  static CommandLine commandLine(String... args) {
    SecretArguments.hideInMessages(args);
    var jfs = new Jfs();
    var root = new CommandLine(jfs);
    Commands.needed(commandName(args)).forEach(root::addSubcommand);
    return Failures.reportedBy(root)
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

  /** A guess, made before parsing. A wrong one costs only time. */
  private static boolean isAboutToServe(String[] args) {
    List<String> words = List.of(args);
    boolean handsOn =
        !Daemon.isThisProcess() && (words.contains("-d") || words.contains("--background"));
    return List.of("mount", "serve").contains(commandName(args))
        && !handsOn
        && !words.contains("--help")
        && !words.contains("libfuse")
        && !words.contains("--fuse=libfuse");
  }

  private static String commandName(String[] args) {
    for (int i = 0; i < args.length; i++) {
      if (!args[i].startsWith("-") && (i == 0 || !args[i - 1].matches("--log-(level|format)"))) {
        return args[i];
      }
    }
    return "";
  }
}
