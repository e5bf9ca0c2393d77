package io.jfscsi.mount.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.options.OptionValues;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "profile",
    description =
        "Show which operations a mount spends its time on, live or from a saved access log.",
    footer = {
      "  jfs profile /mnt/jfs",
      "  cat /mnt/jfs/.accesslog > ops.log; jfs profile --interval 0 ops.log"
    })
final class ProfileCommand extends Subcommand {
  private static final Pattern LINE =
      Pattern.compile(
          "(\\S+ \\S+) \\[uid:(\\d+),gid:(\\d+),pid:(\\d+)] (\\w{1,32}) .*<(\\d+\\.\\d+)>\\s*",
          Pattern.DOTALL);
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu.MM.dd HH:mm:ss.SSSSSS");

  private record Row(
      String operation, long count, double meanMicros, double maxMicros, double totalMicros) {}

  @Parameters(
      paramLabel = "MOUNTPOINT|LOG",
      description = "A directory in a mount, or a copy of its .accesslog.")
  Path path = Path.of("");

  @Option(
      names = {"-u", "--uid"},
      split = ",",
      paramLabel = "ID",
      description = "Only these users.")
  List<String> uids = List.of();

  @Option(
      names = {"-g", "--gid"},
      split = ",",
      paramLabel = "ID",
      description = "Only these groups.")
  List<String> gids = List.of();

  @Option(
      names = {"-p", "--pid"},
      split = ",",
      paramLabel = "ID",
      description = "Only these processes.")
  List<String> pids = List.of();

  @Option(
      names = "--interval",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "The time that one table covers; 0 for all of a saved log. Default: 2s.")
  Duration interval = Duration.ofSeconds(2);

  @Option(names = "--raw", description = "Print each operation's line instead of tables.")
  boolean raw;

  @Mixin Report report = new Report();

  private final Map<String, DoubleSummaryStatistics> operations = new HashMap<>();

  @Override
  void run() throws FsException, IOException {
    boolean live = Files.isDirectory(path);
    if (live && interval.isZero()) {
      throw misuse("--interval 0 is for a saved log");
    }
    Instant start = live ? Instant.now() : null;
    try (var log =
        new BufferedReader(
            new InputStreamReader(
                Files.newInputStream(live ? Mounted.virtualFile(path, ".accesslog") : path),
                UTF_8))) {
      for (String text; (text = log.readLine()) != null; ) {
        Matcher line = LINE.matcher(text.replace("\ufeff", ""));
        boolean isOperation = line.matches();
        Instant now = live ? Instant.now() : isOperation ? timeOf(line.group(1)) : null;
        if (now == null) {
          continue;
        }
        if (start == null) {
          start = now;
        }
        if (!raw && !interval.isZero() && !now.isBefore(start.plus(interval))) {
          print(live && Terminal.isOut());
          start = now;
        }
        if (isOperation
            && admits(uids, line.group(2))
            && admits(gids, line.group(3))
            && admits(pids, line.group(4))) {
          take(line);
        }
        if (!isReadAfter(Duration.ZERO)) {
          return;
        }
      }
    }
    if (start == null) {
      throw new FsException(Errno.EINVAL, path + " holds no line of an access log");
    }
    if (!raw) {
      print(false);
    }
  }

  private void take(Matcher line) {
    if (raw) {
      out().println(Table.printable(line.group()));
    } else {
      operations
          .computeIfAbsent(line.group(5), _ -> new DoubleSummaryStatistics())
          .accept(Double.parseDouble(line.group(6)) * 1e6);
    }
  }

  private static @Nullable Instant timeOf(String text) {
    try {
      return LocalDateTime.parse(text, TIME).toInstant(ZoneOffset.UTC);
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  private static boolean admits(List<String> wanted, String id) {
    return wanted.isEmpty() || wanted.stream().map(String::strip).anyMatch(id::equals);
  }

  private void print(boolean redraw) {
    List<Row> rows =
        operations.entrySet().stream()
            .map(row ->
                new Row(
                    row.getKey(),
                    row.getValue().getCount(),
                    row.getValue().getAverage(),
                    row.getValue().getMax(),
                    row.getValue().getSum()))
            .sorted(Comparator.comparingDouble(Row::totalMicros).reversed())
            .toList();
    operations.clear();
    long total = Math.round(rows.stream().mapToDouble(Row::totalMicros).sum());
    var table = new Table("OPERATION", "COUNT", "MEAN µs", "MAX µs", "TOTAL µs", "SHARE");
    rows.forEach(row ->
        table.row(
            row.operation,
            row.count,
            Math.round(row.meanMicros),
            Math.round(row.maxMicros),
            Math.round(row.totalMicros),
            Table.share(Math.round(row.totalMicros), total)));
    if (redraw && !report.json) {
      out().print("\033[H\033[2J");
    }
    report.print(out(), rows, rows.isEmpty() ? new Table().row("No operations.") : table);
  }
}
