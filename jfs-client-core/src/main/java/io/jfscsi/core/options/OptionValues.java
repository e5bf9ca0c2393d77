package io.jfscsi.core.options;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * Parses sizes, durations, rates and modes. Invalid text throws a {@link TypeConversionException}
 * that says what was expected. The nested classes are the same parsers as picocli converters.
 */
public final class OptionValues {
  public static final long KIB = 1L << 10;
  public static final long MIB = 1L << 20;
  public static final long GIB = 1L << 30;

  private static final String NUMBER = "(\\d+(?:\\.\\d*)?|\\.\\d+)\\s*";
  private static final Pattern SIZE = Pattern.compile(NUMBER + "(?:([kmgtpe])i?b?|(b))?");
  private static final Pattern RATE = Pattern.compile(NUMBER + "(?:([mgtp])(?:bps|bit/s|bit)?)?");
  private static final Pattern TERM = Pattern.compile(NUMBER + "(ns|us|µs|μs|ms|s|m|h|d)\\s*");
  private static final Pattern BARE = Pattern.compile(NUMBER);
  private static final Map<String, Long> NANOS =
      Map.of(
          "ns",
          1L,
          "us",
          1000L,
          "µs",
          1000L,
          "μs",
          1000L,
          "ms",
          1_000_000L,
          "s",
          1_000_000_000L,
          "m",
          60_000_000_000L,
          "h",
          3_600_000_000_000L,
          "d",
          86_400_000_000_000L);

  private OptionValues() {}

  /** Bytes, from {@code 100G}, {@code 100Gi} or {@code 100GiB}; a bare number is in the unit. */
  public static long size(String text, long unit) {
    Matcher size = SIZE.matcher(clean(text));
    if (!size.matches()) {
      throw invalid(text, "a size, such as 512M or 100Gi");
    }
    String prefix = size.group(2);
    long bare = size.group(3) == null ? unit : 1;
    return scale(
        text, size.group(1), prefix == null ? bare : KIB << (10 * "kmgtpe".indexOf(prefix)));
  }

  /** From {@code 90s}, {@code 1h30m} or {@code 1d}; a bare number is seconds. */
  public static Duration duration(String text) {
    String clean = clean(text);
    String terms = BARE.matcher(clean).matches() ? clean + "s" : clean;
    Matcher term = TERM.matcher(terms);
    Duration sum = Duration.ZERO;
    int end = 0;
    while (term.region(end, terms.length()).lookingAt()) {
      sum = sum.plusNanos(scale(text, term.group(1), NANOS.getOrDefault(term.group(2), 0L)));
      end = term.end();
    }
    if (end == 0 || end < terms.length() || sum.toDays() > 36_500) {
      throw invalid(text, "a duration, such as 90s or 1h30m");
    }
    return sum;
  }

  /** Megabits per second, from {@code 800} or {@code 1.5G}. */
  public static long megabits(String text) {
    Matcher rate = RATE.matcher(clean(text));
    if (!rate.matches()) {
      throw invalid(text, "a rate in megabits per second, such as 800 or 1.5G");
    }
    String prefix = rate.group(2);
    return scale(
        text, rate.group(1), prefix == null ? 1 : Math.powExact(1000L, "mgtp".indexOf(prefix)));
  }

  /** Permission bits, from {@code 0644} or {@code 644}. */
  public static int octalMode(String text) {
    String digits = clean(text);
    if (!digits.matches("0*[0-7]{1,4}")) {
      throw invalid(text, "an octal mode, such as 0644");
    }
    return Integer.parseInt(digits, 8);
  }

  /** The constant that the text names, in any letter case. */
  static <E extends Enum<E>> E choice(String text, Class<E> type) {
    List<String> names =
        Arrays.stream(type.getEnumConstants())
            .map(constant -> constant.name().toLowerCase(Locale.ROOT).replace("two_", "2-"))
            .toList();
    int index = names.indexOf(clean(text));
    if (index < 0) {
      throw invalid(text, "one of " + String.join(", ", names));
    }
    return type.getEnumConstants()[index];
  }

  private static String clean(String text) {
    return text.replace('\u00a0', ' ').strip().toLowerCase(Locale.ROOT);
  }

  /** Rounds up, because 0 usually means "off" or "no limit". */
  private static long scale(String text, String number, long factor) {
    BigDecimal value = new BigDecimal(number).multiply(BigDecimal.valueOf(factor));
    if (value.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
      throw new TypeConversionException("'" + text + "' is too large");
    }
    return value.setScale(0, RoundingMode.UP).longValueExact();
  }

  static TypeConversionException invalid(String text, String expected) {
    return new TypeConversionException("'" + text + "' is not " + expected);
  }

  public static final class SizeInBytes implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return size(text, 1);
    }
  }

  public static final class SizeInKib implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return size(text, KIB);
    }
  }

  public static final class SizeInMib implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return size(text, MIB);
    }
  }

  public static final class SizeInGib implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return size(text, GIB);
    }
  }

  /** A whole number from 0 up. */
  public static final class Count implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      if (!clean(text).matches("\\d{1,9}")) {
        throw invalid(text, "a whole number from 0 to 999999999");
      }
      return Integer.valueOf(clean(text));
    }
  }

  /** A share below 1, from {@code 0.1} or {@code 10%}. */
  public static final class Ratio implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      Matcher share = Pattern.compile(NUMBER + "(%?)").matcher(clean(text));
      double ratio =
          share.matches()
              ? Double.parseDouble(share.group(1)) / (share.group(2).isEmpty() ? 1 : 100)
              : 1;
      if (ratio >= 1) {
        throw invalid(text, "a share below 1, such as 0.1 or 10%");
      }
      return ratio;
    }
  }

  public static final class Time implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return duration(text);
    }
  }

  public static final class Megabits implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return megabits(text);
    }
  }

  public static final class OctalMode implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return octalMode(text);
    }
  }
}
