package io.jfscsi.core.meta.engine;

import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import java.util.List;
import java.util.Set;

/**
 * One change in a commit. Changes apply in order. Some report a result in {@link Outcome.Applied}.
 */
public sealed interface Write {
  record Put<V>(Key<V> key, V value) implements Write {}

  record Delete(Key<?> key) implements Write {}

  /**
   * Deletes every record of a group: xattrs, parents, quota limits and usages, or directory stats.
   */
  record Clear(Group<?, ?> group) implements Write {}

  /**
   * If the inode exists, sets these fields as in {@code attr} and adds to nlink. With nothing to
   * change it still counts as a write to whoever watches the record. Result: the new attr.
   */
  record Patch(Key.Inode key, Set<AttrField> fields, Attr attr, int nlinkDelta) implements Write {}

  /**
   * Adds to a counter, a link count or a reference count. Result: the new value, for references and
   * id counters.
   */
  record Add(Key<Long> key, long delta) implements Write {}

  /**
   * Adds to a directory's stats or a quota's usage. A directory without the record is left without;
   * a user or group gets one, with limits that were never set. Result: null if left without, and
   * otherwise a quota's new usage.
   */
  record AddUsage(Key<Usage> key, Usage delta) implements Write {}

  /** Appends to a chunk's list. Result: {@link Outcome.Applied#chunkLengths}. */
  record Append(Key.Chunk key, List<Slice> slices, boolean onlyIfPresent) implements Write {}

  /** Replaces the first {@code count} records of a chunk's list, and keeps the later ones. */
  record ReplacePrefix(Key.Chunk key, int count, List<Slice> slices) implements Write {}

  /**
   * Starts counting a slice that no record named before. An engine may leave a count of 1 implied.
   */
  record NewSlice(StoredSlice slice, int references) implements Write {}

  record Log(String line) implements Write {}

  /** Drops the changelog's lines up to and including a version. */
  record TrimLog(long version) implements Write {}
}
