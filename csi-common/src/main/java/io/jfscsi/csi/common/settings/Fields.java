package io.jfscsi.csi.common.settings;

import io.fabric8.kubernetes.api.model.Quantity;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.options.OptionValues;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.schema.FailsafeSchema;
import picocli.CommandLine.TypeConversionException;

/**
 * Reads typed values from a map of text. Space around a value means nothing, and a blank value is
 * an absent one. A refusal names the key and never quotes the value, which may be secret.
 */
public final class Fields {
  private static final String BLANK = "[\\s\\u00a0\\u200b\\ufeff]+";
  private static final Pattern MARGINS = Pattern.compile("^" + BLANK + "|" + BLANK + "\\z");
  private static final Pattern QUANTITY =
      Pattern.compile("[+-]?(\\d{1,18}(\\.\\d{0,9})?|\\.\\d{1,9})([KMGTPE]i|[mkMGTPE]|[eE]\\d)?");

  private final String source;
  private final Map<String, String> values = new HashMap<>();

  /** The source is how a refusal refers to the map, as in "the Secret's key". */
  public Fields(String source, Map<String, String> values) {
    this.source = source;
    values.forEach((key, value) -> this.values.put(trim(key), trim(value)));
  }

  static String trim(String text) {
    return MARGINS.matcher(text).replaceAll("");
  }

  Map<String, String> without(String... keys) {
    var rest = new TreeMap<>(values);
    Arrays.stream(keys).forEach(rest::remove);
    return rest;
  }

  boolean has(String key) {
    return values.containsKey(key);
  }

  public Optional<String> text(String key) {
    return Optional.ofNullable(values.get(key)).filter(value -> !value.isEmpty());
  }

  String required(String key) throws FsException {
    return text(key).orElseThrow(() -> invalid(key, "is missing"));
  }

  public boolean flag(String key) throws FsException {
    return switch (text(key).orElse("false").toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw invalid(key, "must be true or false");
    };
  }

  Optional<Duration> duration(String key) throws FsException {
    try {
      return text(key).map(OptionValues::duration);
    } catch (TypeConversionException e) {
      throw invalid(key, "must be a duration, such as 90s or 1h30m");
    }
  }

  Optional<Quantity> quantity(String key) throws FsException {
    Optional<String> text = text(key);
    return text.isEmpty() ? Optional.empty() : Optional.of(quantity(key, text.get()));
  }

  Quantity quantity(String key, String text) throws FsException {
    String compact = text.replace(" ", "").replaceFirst("iB$", "i");
    if (!isQuantity(compact)) {
      throw invalid(key, "must be a quantity, such as 500m or 2Gi");
    }
    return new Quantity(compact);
  }

  static boolean isQuantity(String text) {
    return QUANTITY.matcher(text).matches();
  }

  /** The items of a comma-separated list. */
  List<String> list(String key) {
    return Arrays.stream(text(key).orElse("").split("[,\\n]"))
        .map(Fields::trim)
        .filter(item -> !item.isEmpty())
        .toList();
  }

  /** A YAML or JSON map. Its values stay as typed: {@code 010} and {@code no} are text. */
  Map<String, String> map(String key) throws FsException {
    FsException refusal = invalid(key, "must be a YAML or JSON map of text, such as {a: b}");
    Object parsed;
    try {
      var settings = LoadSettings.builder().setSchema(new FailsafeSchema()).build();
      parsed = new Load(settings).loadFromString(text(key).orElse("{}"));
    } catch (YamlEngineException e) {
      throw refusal;
    }
    if (!(parsed instanceof Map<?, ?> entries)) {
      throw refusal;
    }
    Map<String, String> map = new TreeMap<>();
    for (Map.Entry<?, ?> entry : entries.entrySet()) {
      Object value = entry.getValue() == null ? "" : entry.getValue();
      // "{a:b}" and "{a=b}" are valid YAML, but as one name without a value.
      if (!(entry.getKey() instanceof String name && name.matches("[^:=\\s]+"))
          || !(value instanceof String text)) {
        throw refusal;
      }
      map.put(name, text);
    }
    return map;
  }

  FsException invalid(String key, String problem) {
    return new FsException(Errno.EINVAL, "%s '%s' %s".formatted(source, key, problem));
  }
}
