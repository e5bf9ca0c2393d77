package io.jfscsi.core.maintenance;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The names of backups, and which of them to keep. */
final class BackupRotation {
  static final String FOLDER = "meta/";
  private static final DateTimeFormatter KEY =
      DateTimeFormatter.ofPattern("'" + FOLDER + "dump-'uuuu-MM-dd-HHmmss'.json.gz'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private BackupRotation() {}

  static String key(Instant time) {
    return KEY.format(time);
  }

  /**
   * Keeps all of the last two days, then one a day, a week and a month, for two years. The one kept
   * is the oldest of its window, so that it lives to move into the next.
   */
  static List<String> expired(List<String> keys, Instant now) {
    Instant limit = now.atZone(ZoneOffset.UTC).minusYears(2).toInstant();
    var expired = new ArrayList<String>();
    var taken = new HashSet<Long>();
    for (String key : keys.stream().sorted().toList()) {
      Instant time = timeOf(key);
      if (time != null) {
        long days = Duration.between(time, now).toDays();
        if (time.isBefore(limit) || (days >= 2 && !taken.add(firstDayOfWindow(days)))) {
          expired.add(key);
        }
      }
    }
    return expired;
  }

  private static long firstDayOfWindow(long days) {
    return days < 14 ? days : days < 63 ? days - (days - 14) % 7 : days - (days - 63) % 30;
  }

  private static @Nullable Instant timeOf(String key) {
    try {
      return KEY.parse(key, Instant::from);
    } catch (DateTimeParseException e) {
      return null;
    }
  }
}
