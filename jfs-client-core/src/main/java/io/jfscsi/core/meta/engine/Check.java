package io.jfscsi.core.meta.engine;

import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Slice;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Something that must hold for a commit to apply. */
public sealed interface Check {
  /** What the check looks at, and what a conflict gives the current value of. */
  Query<?> query();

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
