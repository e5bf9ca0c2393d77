package io.jfscsi.core.meta.engine;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.LockOwner;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.RangeLock;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The address of one record of type {@code V}. An absent record reads as null. Times are Unix
 * seconds. An engine that can derive a record marked "index" from others ignores writes to it.
 */
public sealed interface Key<V> extends Query<V> {
  /** The setting's JSON. */
  record SettingJson() implements Key<String> {}

  record Count(Counter counter) implements Key<Long> {}

  // The busiest keys spell out equals and hashCode: a record's own are slow until fully compiled.
  record Inode(long inode) implements Key<Attr> {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Inode key && inode == key.inode;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(inode);
    }
  }

  record Edge(long parent, Bytes name) implements Key<Entry> {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Edge key && parent == key.parent && name.equals(key.name);
    }

    @Override
    public int hashCode() {
      return Long.hashCode(parent) * 0x9E37_79B9 + name.hashCode();
    }
  }

  /** A chunk's records, oldest first. Never empty. */
  record Chunk(long inode, int index) implements Key<List<Slice>> {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Chunk key && inode == key.inode && index == key.index;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(inode) * 0x9E37_79B9 + index;
    }
  }

  record Symlink(long inode) implements Key<Bytes> {}

  record Xattr(long inode, Bytes name) implements Key<Bytes> {}

  /** Index: how many names a hard-linked inode has in one directory. It may be zero or less. */
  record Links(long inode, long parent) implements Key<Long> {}

  record Flock(long inode, LockOwner owner) implements Key<LockMode> {}

  record Plock(long inode, LockOwner owner) implements Key<List<RangeLock>> {}

  /** Index: true while the session holds POSIX locks, or flocks, on the inode. */
  record Locked(long session, long inode, boolean posix) implements Key<Boolean> {}

  /** True while the session keeps an unlinked file open. */
  record Sustained(long session, long inode) implements Key<Boolean> {}

  /** When the session goes stale. Putting it leaves the session's info alone. */
  record SessionExpiry(long session) implements Key<Long> {}

  /** The session's JSON. It is put after the expiry, and deleted with it. */
  record SessionInfo(long session) implements Key<String> {}

  /** When a file was deleted whose data is still to be removed. */
  record DeletedFile(long inode, long length) implements Key<Long> {}

  /**
   * The true number of references to a slice, whatever the engine stores; zero or less is dead.
   * Absent means one, also to {@link Write.Add}.
   */
  record References(StoredSlice slice) implements Key<Long> {}

  /** The slices that compaction replaced by slice {@code id}, kept for as long as the trash. */
  record DelayedSlices(long id, long time) implements Key<List<StoredSlice>> {}

  /** When the clone of a directory began that is not yet attached. */
  record Detached(long inode) implements Key<Long> {}

  record DirStat(long inode) implements Key<Usage> {}

  /** A quota's limits. They are put before its usage, and deleted with it. */
  record QuotaLimits(QuotaId quota) implements Key<Limits> {}

  /** A quota's usage, with a length of 0. */
  record QuotaUsage(QuotaId quota) implements Key<Usage> {}

  /** An ACL rule. {@link Engine#addAcl} makes them. */
  record AclRule(int id) implements Key<Acl> {}

  /** A changelog line. {@link Write.Log} makes them. */
  record LogLine(long version) implements Key<String> {}

  /**
   * A short text of our own, kept where JuiceFS's clients never look. Topic and name have at most
   * 100 characters each.
   */
  record Note(String topic, String name) implements Key<String> {}
}
