package io.jfscsi.core.meta.engine;

import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Slice;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Something that must hold for a commit to apply. */
public sealed interface Check {
  /** What the check looks at, and what a conflict gives the current value of. */
  Query<?> query();

  /** Decides the check, given the answer to its query. */
  default boolean holds(Values stored) {
    return switch (this) {
      case Equal<?> equal ->
          Objects.equals(
              stored.get(equal.query()),
              equal.query() instanceof Group<?, ?> && equal.value() == null
                  ? Map.of()
                  : equal.value());
      case Matches matches ->
          stored.get(matches.query()) instanceof Attr attr
              && AttrField.match(matches.fields(), matches.attr(), attr);
      case Empty empty -> stored.members(empty.query()).isEmpty();
      case StartsWith starts ->
          Collections.indexOfSubList(stored.get(starts.query(), List.of()), starts.prefix()) == 0;
    };
  }

  /**
   * The record has this value, or is absent if it is null. Of the groups, {@link Group.Flocks},
   * {@link Group.Plocks} and {@link Group.Xattrs} can be compared whole.
   */
  record Equal<V>(Query<V> query, @Nullable V value) implements Check {}

  /** The inode exists, and these fields have the values that they have in {@code attr}. */
  record Matches(Key.Inode query, Set<AttrField> fields, Attr attr) implements Check {}

  /** The directory has no entry. A conflict gives at least one of them, not all. */
  record Empty(Group.Entries query) implements Check {}

  record StartsWith(Key.Chunk query, List<Slice> prefix) implements Check {}
}
