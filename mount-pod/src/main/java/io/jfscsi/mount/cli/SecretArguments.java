package io.jfscsi.mount.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jfscsi.core.log.Redaction;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** Keeps the secrets of a command line out of messages and out of {@code ps}. */
final class SecretArguments {
  private static final Pattern SECRET_OPTION = Pattern.compile("--(?:secret-key|session-token)");
  private static final Pattern SECRET =
      Pattern.compile(
          "(?s)^--(?:secret-key|session-token)=(.+)|^(?:[^:]*://)?[^:/]*:(?!//)(.+)@|[?&][\\w-]*password=([^&]+)");
  // Of the fields of /proc/self/stat that follow the process's name.
  private static final int ARGUMENTS_START_FIELD = 45;

  private SecretArguments() {}

  static void hideInMessages(String[] arguments) {
    for (int i = 0; i < arguments.length; i++) {
      Redaction.hidePasswordOf(arguments[i]);
      if (i > 0 && SECRET_OPTION.matcher(arguments[i - 1]).matches()) {
        Redaction.hide(arguments[i]);
      }
    }
  }

  /** Overwrites them where the kernel reads this process's arguments. Java has its own copy. */
  static void hideInProcessList(String[] arguments) {
    String given = String.join("\0", arguments);
    if (masked(given).equals(given)) {
      return;
    }
    try (var memory = new RandomAccessFile("/proc/self/mem", "rw")) {
      String stat = Files.readString(Path.of("/proc/self/stat"), ISO_8859_1);
      String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
      String shown = Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1);
      memory.seek(Long.parseLong(fields[ARGUMENTS_START_FIELD]));
      memory.write(masked(shown).getBytes(ISO_8859_1));
    } catch (IOException e) {
      LoggerFactory.getLogger(SecretArguments.class)
          .warn("other users can see this command's secrets; pass them in variables instead");
    }
  }

  /** Takes arguments joined by NUL, and keeps their lengths. */
  private static String masked(String joined) {
    String[] arguments = joined.split("\0", -1);
    for (int i = arguments.length - 1; i >= 0; i--) {
      char[] text = arguments[i].toCharArray();
      if (i > 0 && SECRET_OPTION.matcher(arguments[i - 1]).matches()) {
        Arrays.fill(text, '*');
      }
      for (Matcher found = SECRET.matcher(arguments[i]); found.find(); ) {
        for (int group = 1; group <= found.groupCount(); group++) {
          if (found.start(group) >= 0) {
            Arrays.fill(text, found.start(group), found.end(group), '*');
          }
        }
      }
      arguments[i] = new String(text);
    }
    return String.join("\0", arguments);
  }
}
