package io.jfscsi.core.meta;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.engine.Key;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;

/** The names that a listener was told are missing. Past the limits, its own timeout applies. */
final class MissingNames {
  private static final int MAX_DIRECTORIES = 1024;
  private static final int MAX_PER_DIRECTORY = 128;

  private final Cache<Long, Set<Bytes>> byDirectory =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_DIRECTORIES).build();

  void add(Key.Edge edge) {
    byDirectory
        .asMap()
        .compute(
            edge.parent(),
            (_, old) -> {
              Set<Bytes> names = old == null ? new LinkedHashSet<>() : old;
              if (names.add(edge.name()) && names.size() > MAX_PER_DIRECTORY) {
                names.remove(names.iterator().next());
              }
              return names;
            });
  }

  void remove(Key.Edge edge) {
    byDirectory
        .asMap()
        .computeIfPresent(
            edge.parent(),
            (_, names) -> {
              names.remove(edge.name());
              return names.isEmpty() ? null : names;
            });
  }

  Set<Bytes> takeAll(long directory) {
    return Objects.requireNonNullElse(byDirectory.asMap().remove(directory), Set.of());
  }
}
