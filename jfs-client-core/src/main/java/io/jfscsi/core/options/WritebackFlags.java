package io.jfscsi.core.options;

import io.jfscsi.core.block.WritebackOptions;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** Uploads that happen after a write was acknowledged. */
final class WritebackFlags {
  private static final Pattern HOURS = Pattern.compile("(\\d{1,2})\\s*[-,]\\s*(\\d{1,2})");

  @Option(
      names = "--writeback",
      description = "Count data as written once it is on the cache disk, and upload it later.")
  boolean enabled;

  @Option(
      names = "--writeback-threshold-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInBytes.class,
      description = "Stage only smaller blocks. Default: all.")
  long thresholdBytes;

  @Option(
      names = "--upload-delay",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "How long a staged block waits. Default: 0s.")
  Duration delay = Duration.ZERO;

  @Option(
      names = "--upload-hours",
      paramLabel = "FROM-TO",
      converter = HourRanges.class,
      description = "Upload staged blocks only between these local hours, such as 22-6.")
  Hours hours = new Hours(0, 0);

  @Option(
      names = "--max-stage-write",
      paramLabel = "N",
      converter = OptionValues.Count.class,
      description =
          "Further concurrent blocks are uploaded directly; 0 for no limit. Default: 1000.")
  int maxWrites = 1000;

  record Hours(int first, int end) {}

  static final class HourRanges implements CommandLine.ITypeConverter<Hours> {
    @Override
    public Hours convert(String text) {
      Matcher range = HOURS.matcher(text.strip());
      if (!range.matches()
          || Integer.parseInt(range.group(1)) > 23
          || Integer.parseInt(range.group(2)) > 24) {
        throw OptionValues.invalid(text, "a range of hours, such as 22-6");
      }
      return new Hours(Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)) % 24);
    }
  }

  boolean isTuned() {
    return delay.isPositive() || hours.first != hours.end;
  }

  WritebackOptions options() {
    return new WritebackOptions(enabled, thresholdBytes, delay, hours.first, hours.end, maxWrites);
  }
}
