package io.jfscsi.core.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;

class LineFormatterTest {
  @Test
  void anEventIsOneLineWithItsCausesAndWithoutPasswords() {
    var event = new LogRecord(Level.WARNING, "cannot open a\nb \u001b[2J");
    event.setLoggerName("io.jfscsi.Opening");
    event.setThrown(
        new IOException("redis://:p@ss@host/1", new IOException("url?password=hunter2&db=1")));

    assertThat(new LineFormatter(false).format(event))
        .hasLineCount(1)
        .contains(
            " WARN Opening: cannot open a b  [2J", "redis://:****@host/1", "password=****&db=1");
    assertThat(
            JsonParser.parseString(new LineFormatter(true).format(event))
                .getAsJsonObject()
                .keySet())
        .containsExactly("time", "level", "source", "message");
  }
}
