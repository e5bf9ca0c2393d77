package io.jfscsi.core.log;

import java.util.Locale;
import java.util.Map;
import java.util.logging.ConsoleHandler;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Sends a process's log to standard error. Code logs through SLF4J. */
public final class Logs {
  // Held here because the log manager forgets the level of a logger that nobody refers to.
  private static final Logger OURS = Logger.getLogger("io.jfscsi");

  /** How much is logged. Libraries never log below a warning: their details hold credentials. */
  public enum Verbosity {
    TRACE(Level.FINEST),
    DEBUG(Level.FINE),
    INFO(Level.INFO),
    WARN(Level.WARNING),
    ERROR(Level.SEVERE);

    @SuppressWarnings("ImmutableEnumChecker") // The standard levels never change.
    private final Level level;

    Verbosity(Level level) {
      this.level = level;
    }

    public static Verbosity parse(String text) {
      return switch (text.strip().toLowerCase(Locale.ROOT)) {
        case "trace" -> TRACE;
        case "debug" -> DEBUG;
        case "info", "" -> INFO;
        case "warn", "warning" -> WARN;
        case "error", "fatal", "panic" -> ERROR;
        default ->
            throw new IllegalArgumentException(
                "'" + text + "' is not a log level: use trace, debug, info, warn or error");
      };
    }
  }

  private Logs() {}

  /** Follows {@code JFS_LOG_LEVEL} and {@code JFS_LOG_FORMAT}, which is text or json. */
  public static void configure(Map<String, String> environment) {
    configure(
        Verbosity.parse(environment.getOrDefault("JFS_LOG_LEVEL", "")),
        isJson(environment.getOrDefault("JFS_LOG_FORMAT", "")));
  }

  public static void configure(Verbosity verbosity, boolean json) {
    Logger root = Logger.getLogger("");
    for (var old : root.getHandlers()) {
      root.removeHandler(old);
    }
    var handler = new ConsoleHandler();
    handler.setLevel(Level.ALL);
    handler.setFormatter(new LineFormatter(json));
    root.addHandler(handler);
    root.setLevel(verbosity == Verbosity.ERROR ? Level.SEVERE : Level.WARNING);
    OURS.setLevel(verbosity.level);
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, e) -> OURS.log(Level.SEVERE, "thread " + thread.getName() + " failed", e));
  }

  public static boolean isJson(String format) {
    return switch (format.strip().toLowerCase(Locale.ROOT)) {
      case "json" -> true;
      case "text", "" -> false;
      default ->
          throw new IllegalArgumentException(
              "'" + format + "' is not a log format: use text or json");
    };
  }
}
