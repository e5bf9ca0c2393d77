package io.jfscsi.core.meta.engine;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.RangeLock;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import java.util.List;
import java.util.Map;

/**
 * A set of records with keys {@code K}. Any group can be scanned. Read whole, it is a map, never
 * null; that is for small groups, and not offered for those named "All".
 */
public sealed interface Group<K extends Key<V>, V> extends Query<Map<K, V>> {
  record Entries(long parent) implements Group<Key.Edge, Entry> {}

  record Xattrs(long inode) implements Group<Key.Xattr, Bytes> {}

  record Parents(long inode) implements Group<Key.Links, Long> {}

  record Flocks(long inode) implements Group<Key.Flock, LockMode> {}

  record Plocks(long inode) implements Group<Key.Plock, List<RangeLock>> {}

  record LockedBy(long session) implements Group<Key.Locked, Boolean> {}

  record SustainedBy(long session) implements Group<Key.Sustained, Boolean> {}

  record Sessions() implements Group<Key.SessionExpiry, Long> {}

  record DeletedFiles() implements Group<Key.DeletedFile, Long> {}

  record DetachedNodes() implements Group<Key.Detached, Long> {}

  record QuotaLimits(QuotaId.Kind kind) implements Group<Key.QuotaLimits, Limits> {}

  record QuotaUsages(QuotaId.Kind kind) implements Group<Key.QuotaUsage, Usage> {}

  record AclRules() implements Group<Key.AclRule, Acl> {}

  record Notes(String topic) implements Group<Key.Note, String> {}

  record AllInodes() implements Group<Key.Inode, Attr> {}

  record AllChunks() implements Group<Key.Chunk, List<Slice>> {}

  /** One file's chunks. It may cost as much as a scan of the whole database. */
  record AllChunksOf(long inode) implements Group<Key.Chunk, List<Slice>> {}

  /** Slices with one reference may be left out. */
  record AllReferences() implements Group<Key.References, Long> {}

  record AllDelayedSlices() implements Group<Key.DelayedSlices, List<StoredSlice>> {}

  record AllDirStats() implements Group<Key.DirStat, Usage> {}

  /** The changelog's lines after a version, in order. */
  record AllLogLines(long afterVersion) implements Group<Key.LogLine, String> {}
}
