package io.jfscsi.csi.controller.doctor;

import io.jfscsi.core.log.Redaction;
import io.jfscsi.csi.common.settings.Credentials;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes secrets out of what goes into a support bundle. */
final class Scrubber {
  private static final String MASK = "****";
  // Shorter values would mask ordinary words, and so give themselves away.
  private static final int SHORTEST_SECRET = 4;
  private static final Set<String> DROPPED =
      Set.of("managedFields", "kubectl.kubernetes.io/last-applied-configuration");

  /** Where people put secrets in a pod's spec or a patch. */
  private static final Set<String> MASKED = Set.of("value", "command");

  private final Set<String> secrets =
      new TreeSet<>(Comparator.comparing(String::length).reversed().thenComparing(text -> text));

  /** Masks from now on whatever may be secret in these credentials. */
  void learn(Credentials credentials) {
    Stream.of(
            Redaction.passwordOf(credentials.metaUrl()).stream(),
            Stream.of("access-key", "secret-key", "session-token")
                .flatMap(key -> credentials.formatFlag(key).stream()),
            Stream.of(credentials.format(), credentials.environment())
                .flatMap(values -> values.entrySet().stream())
                .filter(field -> field.getKey().matches("(?i).*(pass|secret|token|key).*"))
                .flatMap(field -> field.getValue().lines()))
        .flatMap(values -> values)
        .map(String::strip)
        .filter(secret -> secret.length() >= SHORTEST_SECRET)
        .forEach(secrets::add);
  }

  String text(String text) {
    String masked = text;
    for (String secret : secrets) {
      masked = masked.replace(secret, MASK);
    }
    return masked
        .lines()
        .map(line ->
            " ".repeat(line.length() - line.stripLeading().length()) + Redaction.clean(line) + "\n")
        .collect(Collectors.joining());
  }

  /** A copy of a tree of maps and lists, without the fields that may hold anyone's secret. */
  static @Nullable Object tree(@Nullable Object node) {
    if (node instanceof List<?> items) {
      return items.stream().map(Scrubber::tree).toList();
    }
    if (!(node instanceof Map<?, ?> fields)) {
      return node;
    }
    Map<String, @Nullable Object> copy = new LinkedHashMap<>();
    fields.forEach((key, value) -> {
      String name = String.valueOf(key);
      if (!DROPPED.contains(name)) {
        copy.put(
            name,
            MASKED.contains(name) || (name.equals("args") && !areFlags(value))
                ? MASK
                : tree(value));
      }
    });
    return copy;
  }

  private static boolean areFlags(@Nullable Object arguments) {
    return arguments instanceof List<?> all
        && all.stream().allMatch(argument -> String.valueOf(argument).startsWith("--"));
  }
}
