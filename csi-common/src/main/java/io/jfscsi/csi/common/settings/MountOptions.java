package io.jfscsi.csi.common.settings;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.options.OptionList;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A volume's mount options, as several sources give them and before the client checks them. */
public final class MountOptions {
  private static final Set<String> OFF = Set.of("false", "no", "off", "0");
  private static final Pattern TEMPLATE = Pattern.compile("\\$\\{\\s*\\.");

  private final OptionList list;

  private MountOptions(OptionList list) {
    this.list = list;
  }

  /**
   * Reads items that may each hold several options. One that still holds a template is dropped: the
   * provisioner copies those into the PV, beside our resolved ones.
   */
  public static MountOptions parse(List<String> items) throws FsException {
    List<String> options = new ArrayList<>();
    for (String option : OptionList.of(items).items()) {
      if (TEMPLATE.matcher(option).find()) {
        continue;
      }
      String name = option.split("=", 2)[0];
      if (!option.matches("[\\w.-]+(=\\P{Cntrl}+)?")) {
        throw new FsException(
            Errno.EINVAL,
            "the mount option '%s' must have the form name or name=value"
                .formatted(name.replaceAll("\\p{Cntrl}", "?")));
      }
      options.add(name.toLowerCase(Locale.ROOT) + option.substring(name.length()));
    }
    return new MountOptions(OptionList.of(options));
  }

  public Optional<String> value(String name) {
    return Optional.ofNullable(list.value(name)).filter(value -> !value.isEmpty());
  }

  /** Whether a switch is given, and not as {@code name=false}. */
  public boolean isOn(String name) {
    return list.value(name) instanceof String value
        && !OFF.contains(value.toLowerCase(Locale.ROOT));
  }

  public boolean isReadOnly() {
    return isOn("ro") || isOn("read-only");
  }

  public MountOptions overriddenBy(MountOptions later) {
    return new MountOptions(
        OptionList.of(Stream.concat(list.items().stream(), later.list.items().stream()).toList()));
  }

  public MountOptions with(String name, String value) {
    return new MountOptions(list.with(name, value));
  }

  public MountOptions without(String name) {
    return new MountOptions(list.without(name));
  }

  /** The client's arguments. An unknown name is refused. */
  public List<String> arguments() throws FsException {
    return list.arguments();
  }

  /** The log level that the options ask for, or "". */
  public String logLevel() {
    return list.logLevel();
  }

  /** The options joined by commas. */
  @Override
  public String toString() {
    return String.join(",", list.items());
  }
}
