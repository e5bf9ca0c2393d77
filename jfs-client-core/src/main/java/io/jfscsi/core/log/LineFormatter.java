package io.jfscsi.core.log;

import com.google.gson.JsonObject;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Objects;
import java.util.logging.Formatter;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.stream.Collectors;

/** Writes an event as one line. Of an exception it keeps the causes and the nearest frames. */
final class LineFormatter extends Formatter {
  private static final int MOST_CAUSES = 5;
  private static final int MOST_FRAMES = 8;

  private final boolean json;

  LineFormatter(boolean json) {
    this.json = json;
  }

  @Override
  public String format(LogRecord event) {
    String time = event.getInstant().truncatedTo(ChronoUnit.MILLIS).toString();
    String logger = Objects.requireNonNullElse(event.getLoggerName(), "");
    String source = logger.substring(logger.lastIndexOf('.') + 1);
    String message = Redaction.clean(formatMessage(event) + failure(event));
    if (!json) {
      return time + " " + name(event.getLevel()) + " " + source + ": " + message + "\n";
    }
    var line = new JsonObject();
    line.addProperty("time", time);
    line.addProperty("level", name(event.getLevel()));
    line.addProperty("source", source);
    line.addProperty("message", message);
    return line + "\n";
  }

  private static String failure(LogRecord event) {
    var text = new StringBuilder();
    Throwable cause = event.getThrown();
    for (int depth = 0; cause != null && depth < MOST_CAUSES; depth++) {
      text.append(": ").append(cause);
      if (cause.getCause() == null
          && (cause instanceof RuntimeException || cause instanceof Error)) {
        text.append(
            Arrays.stream(cause.getStackTrace())
                .limit(MOST_FRAMES)
                .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                .collect(Collectors.joining(" < ", " at ", "")));
      }
      cause = cause.getCause();
    }
    return text.toString();
  }

  private static String name(Level level) {
    int value = level.intValue();
    if (value >= Level.WARNING.intValue()) {
      return value >= Level.SEVERE.intValue() ? "ERROR" : "WARN";
    }
    return value >= Level.INFO.intValue() ? "INFO" : "DEBUG";
  }
}
