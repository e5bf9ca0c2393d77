package io.jfscsi.csi.common.settings;

import static java.util.stream.Collectors.joining;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Mount options, each at most once: a later one displaces an earlier one of its name. */
public final class MountOptions {
  private static final Set<String> OFF = Set.of("false", "no", "off", "0");

  private final Map<String, Option> byName;

  record Option(String name, @Nullable String value) {
    /** Reads {@code name}, {@code name=value} or {@code name value}, with or without dashes. */
    static Option parse(String item) {
      String[] parts = Fields.trim(item).replaceFirst("^-+\\s*", "").split("\\s*=\\s*|\\s+", 2);
      return new Option(parts[0].toLowerCase(Locale.ROOT), parts.length == 1 ? null : parts[1]);
    }

    boolean isWellFormed() {
      return name.matches("[a-z0-9_.-]+") && (value == null || value.matches("\\P{Cntrl}+"));
    }

    @Override
    public String toString() {
      return value == null ? name : name + "=" + value;
    }
  }

  private MountOptions(Map<String, Option> byName) {
    this.byName = byName;
  }

  /**
   * Reads items that may each hold several options, joined by commas. One that still holds a
   * template is dropped: the provisioner copies those into the PV, beside our resolved ones.
   */
  public static MountOptions parse(List<String> items) throws FsException {
    Map<String, Option> byName = new LinkedHashMap<>();
    for (String item : String.join(",", items).split("[,\\n]", -1)) {
      if (Fields.trim(item).isEmpty() || item.matches("(?s).*\\$\\{\\s*\\..*")) {
        continue;
      }
      Option option = Option.parse(item);
      if (!option.isWellFormed()) {
        throw new FsException(
            Errno.EINVAL,
            "the mount option '%s' must have the form name or name=value"
                .formatted(option.name().replaceAll("\\p{Cntrl}", "?")));
      }
      byName.put(option.name(), option);
    }
    return new MountOptions(byName);
  }

  public Optional<String> value(String name) {
    return Optional.ofNullable(byName.get(name)).map(Option::value);
  }

  /** Whether a switch is given, and not as {@code name=false}. */
  public boolean isOn(String name) {
    return byName.containsKey(name)
        && !OFF.contains(value(name).orElse("").toLowerCase(Locale.ROOT));
  }

  public MountOptions overriddenBy(MountOptions later) {
    var merged = new LinkedHashMap<>(byName);
    merged.putAll(later.byName);
    return new MountOptions(merged);
  }

  public MountOptions with(String name, @Nullable String value) {
    return overriddenBy(new MountOptions(Map.of(name, new Option(name, value))));
  }

  public MountOptions without(String name) {
    var rest = new LinkedHashMap<>(byName);
    rest.remove(name);
    return new MountOptions(rest);
  }

  /** The options joined by commas. */
  @Override
  public String toString() {
    return byName.values().stream().map(Option::toString).collect(joining(","));
  }
}
