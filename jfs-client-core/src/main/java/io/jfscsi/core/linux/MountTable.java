package io.jfscsi.core.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The mounts that this process sees. Reading them touches none, so a dead one cannot block it. */
public final class MountTable {
  private static final Path TABLE = Path.of("/proc/self/mountinfo");
  private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

  /**
   * One line of mountinfo.
   *
   * @param device {@code major:minor}, which all binds of one file system share
   * @param root the directory of that file system which is mounted here
   */
  public record Mount(
      String device, String root, Path point, List<String> options, String type, String source) {
    public boolean isJuiceFs() {
      return type.equals("fuse." + FuseMounts.SUBTYPE);
    }
  }

  private MountTable() {}

  public static List<Mount> read() throws IOException {
    return parse(new String(Files.readAllBytes(TABLE), UTF_8));
  }

  /** The topmost mount at an absolute path with no symlink in it, or null. */
  public static @Nullable Mount at(Path point) throws IOException {
    // Line by line, because many threads ask at once on a node with thousands of mounts.
    try (var lines =
        new BufferedReader(new InputStreamReader(Files.newInputStream(TABLE), UTF_8))) {
      return lines
          .lines()
          .map(MountTable::mount)
          .filter(mount -> mount.point().equals(point))
          .reduce((_, above) -> above)
          .orElse(null);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /** The devices of all that is stacked at a point. */
  public static Set<String> devicesAt(Path point, List<Mount> table) {
    return table.stream()
        .filter(mount -> mount.point().equals(point))
        .map(Mount::device)
        .collect(Collectors.toSet());
  }

  public static List<Mount> parse(String mountinfo) {
    return mountinfo.lines().map(MountTable::mount).toList();
  }

  private static Mount mount(String line) {
    List<String> fields = List.of(line.split(" ", -1));
    int separator = fields.indexOf("-");
    return new Mount(
        fields.get(2),
        unescape(fields.get(3)),
        Path.of(unescape(fields.get(4))),
        List.of(fields.get(5).split(",", -1)),
        fields.get(separator + 1),
        unescape(fields.get(separator + 2)));
  }

  private static String unescape(String field) {
    return ESCAPE
        .matcher(field)
        .replaceAll(escape ->
            Matcher.quoteReplacement(Character.toString(Integer.parseInt(escape.group(1), 8))));
  }
}
