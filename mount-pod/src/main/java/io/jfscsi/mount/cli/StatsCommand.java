package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.control.Replies;
import io.jfscsi.core.metrics.MountStats;
import io.jfscsi.core.options.OptionValues;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "stats",
    description = "Show a mount's load, a line at a time. Counts and bytes are per second.",
    footer = {"  jfs stats /mnt/jfs", "  jfs stats --schema tfo -l 1 --count 10 /mnt/jfs"})
final class StatsCommand extends Subcommand {
  private static final int LINES_PER_HEADING = 30;
  private static final String OBJECT_SECONDS = "object_request_durations_histogram_seconds_";

  private enum Kind {
    COUNT,
    BYTES,
    BYTE_RATE,
    RATE,
    PERCENT,
    MILLISECONDS
  }

  private record Column(char section, boolean verbose, String heading, String series, Kind kind) {}

  private static final List<Column> COLUMNS =
      List.of(
          new Column('u', false, "cpu", "cpu_usage", Kind.PERCENT),
          new Column('u', false, "memory", "memory", Kind.BYTES),
          new Column('u', false, "buffer", "used_buffer_size_bytes", Kind.BYTES),
          new Column('f', false, "ops", "fuse_ops_durations_histogram_seconds_total", Kind.RATE),
          new Column(
              'f', false, "op-ms", "fuse_ops_durations_histogram_seconds", Kind.MILLISECONDS),
          new Column('f', false, "read", "fuse_read_size_bytes_sum", Kind.BYTE_RATE),
          new Column('f', false, "write", "fuse_written_size_bytes_sum", Kind.BYTE_RATE),
          new Column(
              'm', false, "txns", "transaction_durations_histogram_seconds_total", Kind.RATE),
          new Column(
              'm', true, "txn-ms", "transaction_durations_histogram_seconds", Kind.MILLISECONDS),
          new Column('m', true, "retries", "transaction_restart", Kind.RATE),
          new Column('c', false, "hit", "blockcache_hit_bytes", Kind.BYTE_RATE),
          new Column('c', true, "cached", "blockcache_bytes", Kind.BYTES),
          new Column('c', true, "staged", "staging_block_bytes", Kind.BYTES),
          new Column('o', false, "get", "object_request_data_bytes_GET", Kind.BYTE_RATE),
          new Column('o', true, "get-ms", OBJECT_SECONDS + "GET", Kind.MILLISECONDS),
          new Column('o', false, "put", "object_request_data_bytes_PUT", Kind.BYTE_RATE),
          new Column('o', true, "put-ms", OBJECT_SECONDS + "PUT", Kind.MILLISECONDS),
          new Column('o', true, "deletes", OBJECT_SECONDS + "DELETE_total", Kind.RATE),
          new Column('o', true, "errors", "object_request_errors", Kind.RATE),
          new Column('g', false, "threads", "go_goroutines", Kind.COUNT));

  @Parameters(paramLabel = "MOUNTPOINT", description = "Or any path inside the mount.")
  Path path = Path.of("");

  @Option(
      names = "--schema",
      paramLabel = "LETTERS",
      description =
          "Sections: t time, u usage, f FUSE, m metadata, c cache, o objects, g threads. Default: ufmco.")
  String schema = "ufmco";

  @Option(
      names = "--interval",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "Between lines. Default: 1s.")
  Duration interval = Duration.ofSeconds(1);

  @Option(
      names = {"-l", "--verbosity"},
      paramLabel = "N",
      description = "1 adds columns.")
  int verbosity;

  @Option(
      names = {"-c", "--count"},
      paramLabel = "N",
      description = "Stop after so many lines.")
  long count;

  @Option(names = "--json", description = "Print one JSON object for each line.")
  boolean json;

  @Option(names = "--raw", description = "Print every counter once, as the mount's .stats has it.")
  boolean raw;

  @Override
  void run() throws FsException, IOException {
    if (!schema.matches("[tufmcog]+") || interval.isZero()) {
      throw misuse("--schema takes the letters tufmcog, and --interval cannot be 0");
    }
    List<Column> columns =
        schema
            .chars()
            .distinct()
            .boxed()
            .flatMap(section ->
                COLUMNS.stream()
                    .filter(
                        column -> column.section == section && (verbosity > 0 || !column.verbose)))
            .toList();
    Path file = Mounted.virtualFile(path, ".stats");
    if (raw) {
      out().print(MountStats.text(file));
      return;
    }
    MountStats before = MountStats.read(file);
    for (long line = 0; count <= 0 || line < count; line++) {
      if (!json && line % LINES_PER_HEADING == 0) {
        print("time", columns.stream().map(Column::heading));
      }
      if (!isReadAfter(interval)) {
        return;
      }
      MountStats now = MountStats.read(file);
      Map<String, Object> values = new LinkedHashMap<>(Map.of("time", Instant.now().toString()));
      for (Column column : columns) {
        values.put(column.heading, value(column, before, now));
      }
      if (json) {
        out().println(Replies.JSON.toJson(values));
      } else {
        MountStats earlier = before;
        print(
            LocalTime.now(ZoneId.systemDefault()).format(DateTimeFormatter.ofPattern("HH:mm:ss")),
            columns.stream().map(column -> text(column.kind, value(column, earlier, now))));
      }
      before = now;
    }
  }

  private void print(String time, Stream<String> cells) {
    out()
        .println(
            Stream.concat(schema.contains("t") ? Stream.of(time) : Stream.empty(), cells)
                .map("%10s"::formatted)
                .collect(Collectors.joining(" ")));
    out().flush();
  }

  private static double value(Column column, MountStats before, MountStats now) {
    double seconds = (now.nanos() - before.nanos()) / 1e9;
    return switch (column.kind) {
      case BYTES, COUNT -> now.get(column.series);
      case BYTE_RATE, RATE -> now.since(before, column.series) / seconds;
      case PERCENT -> 100 * now.since(before, column.series) / seconds;
      case MILLISECONDS ->
          1000
              * now.since(before, column.series + "_sum")
              / Math.max(1, now.since(before, column.series + "_total"));
    };
  }

  private static String text(Kind kind, double value) {
    return switch (kind) {
      case BYTES, BYTE_RATE -> Table.size(Math.round(value));
      case RATE, COUNT -> Long.toString(Math.round(value));
      case PERCENT -> String.format(Locale.ROOT, "%.1f%%", value);
      case MILLISECONDS -> String.format(Locale.ROOT, "%.2f", value);
    };
  }
}
