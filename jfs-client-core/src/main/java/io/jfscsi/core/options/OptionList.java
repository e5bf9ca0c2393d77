package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Mount options as Kubernetes and fstab spell them, such as {@code
 * cache-size=2048,writeback,allow_other}. Immutable.
 */
public final class OptionList {
  private static final Pattern SEPARATOR =
      Pattern.compile("[,\\r\\n](?=(?:[^\"]*+\"[^\"]*+\")*+[^\"]*+$)");

  private static final Map<String, String> ALIASES =
      Map.of(
          "attrcacheto",
          "attr-cache",
          "entrycacheto",
          "entry-cache",
          "direntrycacheto",
          "dir-entry-cache");
  private static final Pattern FOR_MOUNT_ITSELF =
      Pattern.compile(
          "_netdev|nofail|rw|defaults|remount|background|foreground|d|f|(no)?auto|(no)?users?|comment|x-.*|no-color|no-agent");
  private static final Set<String> FOR_PROCESS =
      Set.of("verbose", "debug", "trace", "quiet", "log-level", "log-format", "log", "force");

  // A name without a value maps to "". A later option replaces an earlier one of its name.
  private final Map<String, String> options;

  private OptionList(Map<String, String> options) {
    this.options = options;
  }

  /**
   * Each text is one option or several, with or without leading dashes. Nothing is checked before
   * {@link #flags}.
   */
  public static OptionList of(List<String> texts) {
    Map<String, String> options = new LinkedHashMap<>();
    String previous = "";
    for (String item : split(texts)) {
      if (item.startsWith("/") && previous.equals("cache-dir")) {
        options.merge(previous, item, (first, next) -> first + ":" + next);
        continue;
      }
      // Also "--cache-size 2048", as copied from a command line.
      String[] parts = item.replaceFirst("^-+", "").split("\\s*=\\s*|\\s+", 2);
      previous = ALIASES.getOrDefault(parts[0], parts[0]);
      if (!FOR_MOUNT_ITSELF.matcher(previous).matches()) {
        options.remove(previous);
        options.put(previous, parts.length == 2 ? parts[1] : "");
      }
    }
    return new OptionList(options);
  }

  /** Cuts at commas and line ends, but not inside double quotes. */
  static List<String> split(List<String> texts) {
    return texts.stream()
        .flatMap(SEPARATOR::splitAsStream)
        .map(item -> item.replace('\u00a0', ' ').replace("\ufeff", "").strip())
        .filter(item -> !item.isEmpty())
        .toList();
  }

  /** An option's value: empty if it has none, and null if it is not given. */
  public @Nullable String value(String name) {
    return options.get(name) instanceof String value ? unquoted(value) : null;
  }

  /** Sets an option to a value that is taken as it is, commas too; empty for a switch. */
  public OptionList with(String name, String value) {
    var changed = without(name);
    changed.options.put(name, value);
    return changed;
  }

  public OptionList without(String name) {
    Map<String, String> rest = new LinkedHashMap<>(options);
    rest.remove(name);
    return new OptionList(rest);
  }

  /** The options as arguments for {@link ClientFlags}. An unknown name is refused. */
  public List<String> arguments() throws FsException {
    CommandSpec flags = CommandSpec.forAnnotatedObject(new ClientFlags());
    List<String> arguments = new ArrayList<>();
    for (Map.Entry<String, String> option : options.entrySet()) {
      String name = option.getKey();
      if (flags.optionsMap().get("--" + name) instanceof OptionSpec flag) {
        if (option.getValue().isEmpty() && flag.arity().min() > 0) {
          throw new FsException(
              Errno.EINVAL,
              "the mount option '"
                  + name
                  + "' needs a value, as in "
                  + name
                  + "="
                  + flag.paramLabel());
        }
        arguments.add("--" + item(name, unquoted(option.getValue())));
      } else if (FuseOptions.knows(item(name, option.getValue()))) {
        arguments.addAll(List.of("-o", item(name, option.getValue())));
      } else if (!FOR_PROCESS.contains(name)) {
        throw FuseOptions.unknown(name);
      }
    }
    return arguments;
  }

  /**
   * The options that {@code jfs mount} takes besides {@link ClientFlags}: those of its log, and
   * {@code force}.
   */
  public List<String> processArguments() {
    return options.entrySet().stream()
        .filter(option -> FOR_PROCESS.contains(option.getKey()))
        .map(option -> "--" + item(option.getKey(), unquoted(option.getValue())))
        .toList();
  }

  /** The log level that the options ask for, or "". */
  public String logLevel() {
    return Stream.of("trace", "debug", "verbose", "quiet")
        .filter(name -> value(name) instanceof String value && !value.equalsIgnoreCase("false"))
        .findFirst()
        .map(name -> name.replace("verbose", "debug").replace("quiet", "warn"))
        .orElse(Objects.requireNonNullElse(value("log-level"), ""));
  }

  /** Checks every name and value. */
  public ClientFlags flags() throws FsException {
    return ClientFlags.parse(arguments());
  }

  /** Each option as {@code name} or {@code name=value}, which {@link #of} reads back. */
  public List<String> items() {
    return options.entrySet().stream()
        .map(option ->
            item(
                option.getKey(),
                option.getValue().matches("[^\"]*,[^\"]*")
                    ? '"' + option.getValue() + '"'
                    : option.getValue()))
        .toList();
  }

  private static String item(String name, String value) {
    return value.isEmpty() ? name : name + "=" + value;
  }

  private static String unquoted(String value) {
    return value.replaceFirst("(?s)^([\"'])(.*)\\1$", "$2");
  }
}
