package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.log.Redaction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a mount come back after a reboot. */
final class Fstab {
  private static final Logger LOG = LoggerFactory.getLogger(Fstab.class);
  static final Path TABLE = Path.of("/etc/fstab");
  private static final Path HELPER = Path.of("/sbin/mount.jfs");

  private Fstab() {}

  /** Refuses a URL whose password every user could then read in the table. */
  static void requirePrivate(Path table, String url) throws FsException, IOException {
    if (Redaction.passwordOf(url).isPresent()
        && Files.getPosixFilePermissions(table).contains(PosixFilePermission.OTHERS_READ)) {
      throw new FsException(
          Errno.EACCES,
          "--update-fstab would show the engine's password to every user; first run 'chmod o-r "
              + table
              + "'");
    }
  }

  /** The mount is up already, so a failure is only logged. */
  static void record(String url, Path point, List<String> arguments) {
    try {
      if (!Files.exists(HELPER, LinkOption.NOFOLLOW_LINKS)) {
        Files.createSymbolicLink(
            HELPER,
            Path.of(System.getProperty("jfs.launcher")).resolve("../../bin/mount.jfs").normalize());
      }
      Path table = TABLE.toRealPath();
      Path draft =
          Files.copy(
              table,
              table.resolveSibling("fstab.jfs"),
              StandardCopyOption.COPY_ATTRIBUTES,
              StandardCopyOption.REPLACE_EXISTING);
      Files.write(
          draft,
          withEntry(Files.readAllLines(table), url, point, arguments),
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.SYNC);
      Files.move(draft, table, StandardCopyOption.ATOMIC_MOVE);

    } catch (IOException e) {
      LOG.warn("cannot update {}: {}", TABLE, e.toString());
    }
  }

  /** The lines, with this mount in place of an earlier one of ours at the same point. */
  static List<String> withEntry(
      List<String> lines, String url, Path point, List<String> arguments) {
    var options = new StringJoiner(",").add("_netdev").add("nofail");
    arguments.forEach(argument ->
        options.add(argument.replaceFirst("^(-o=|--)", "").replaceFirst("^([^=]*)=true$", "$1")));
    String place = escape(point.toString());
    var updated = new ArrayList<>(lines);
    updated.removeIf(
        line -> line.matches("\\s*[^#\\s]\\S*\\s+" + Pattern.quote(place) + "\\s+jfs\\s.*"));
    updated.add(String.join(" ", escape(url), place, "jfs", escape(options.toString()), "0", "0"));
    return updated;
  }

  private static String escape(String field) {
    return Pattern.compile("[\\s\\\\#]")
        .matcher(field)
        .replaceAll(match -> "\\\\%03o".formatted((int) match.group().charAt(0)));
  }
}
