package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.engine.Key;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;

/** The names that a listener was told are missing. Past the limits, its own timeout applies. */
final class MissingNames {
  private static final int MAX_DIRECTORIES = 1024;
  private static final int MAX_PER_DIRECTORY = 128;

  private final Lru<Long, Set<Bytes>> byDirectory = new Lru<>(MAX_DIRECTORIES);

  void add(Key.Edge edge) {
    byDirectory.update(
        edge.parent(),
        old -> {
          Set<Bytes> names = old == null ? new LinkedHashSet<>() : old;
          if (names.add(edge.name()) && names.size() > MAX_PER_DIRECTORY) {
            names.remove(names.iterator().next());
          }
          return names;
        });
  }

  void remove(Key.Edge edge) {
    byDirectory.update(
        edge.parent(),
        names -> names != null && names.remove(edge.name()) && names.isEmpty() ? null : names);
  }

  Set<Bytes> takeAll(long directory) {
    return Objects.requireNonNullElse(byDirectory.remove(directory), Set.of());
  }
}
