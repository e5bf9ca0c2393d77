package io.jfscsi.core.meta;

import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * The inodes, edges, chunk lists and symlinks that this client saw last. A record of any age serves
 * as a transaction's guess, since the commit checks it; as an answer it must be young enough, or
 * vouched for by the engine's change reports.
 */
final class RecordCache {
  /** About 64 MiB of heap when full. A unit is one small record, or four slices. */
  static final long CAPACITY = Math.min(250_000, Runtime.getRuntime().maxMemory() / 1536);

  private static final int STRIPES = 1 << 16;
  private static final long NEVER = Long.MAX_VALUE;

  /** A value that held at some moment between the two times. */
  record Held(@Nullable Object value, long askedAt, long answeredAt, boolean doubtful) {}

  private final long origin = System.nanoTime() - 1;
  private final Lru<Key<?>, Held> records =
      new Lru<>(CAPACITY, held -> held.value() instanceof List<?> list ? 1 + list.size() / 4 : 1);

  // Reports are kept by hash: a collision costs one extra read, and memory stays fixed.
  private final AtomicLongArray changedAt = new AtomicLongArray(STRIPES);
  private volatile long trustedSince = NEVER;
  private volatile long reportedUpTo;

  static boolean keeps(Query<?> query) {
    return query instanceof Key.Inode
        || query instanceof Key.Edge
        || query instanceof Key.Chunk
        || query instanceof Key.Symlink;
  }

  long now() {
    return System.nanoTime() - origin;
  }

  @Nullable Held get(Query<?> query) {
    return keeps(query) ? records.get((Key<?>) query) : null;
  }

  /** Stores the answers to a request that was sent at {@code askedAt}. */
  void store(Values values, long askedAt) {
    long answeredAt = now();
    values.forEach((query, value) -> {
      if (keeps(query)) {
        store((Key<?>) query, new Held(value, askedAt, answeredAt, false));
      }
    });
  }

  private void store(Key<?> key, Held arrived) {
    synchronized (records) {
      Held old = records.put(key, arrived);
      if (old != null && old.answeredAt() > arrived.askedAt()) {
        records.put(key, overlapping(old, arrived));
      }
    }
  }

  /**
   * As {@link #store}, for a commit on a whole tree: it adds only directories. Any other record is
   * marked as changed, because a read that is still under way may bring its old value. So is every
   * inode, because the engine has stopped reporting on it.
   */
  void storeSparingly(Values values, long askedAt) {
    var kept = new Values();
    for (Query<?> query : values.queries()) {
      if (!keeps(query)) {
        continue;
      }
      boolean keep =
          (values.get(query) instanceof Attr attr && attr.isDirectory()) || get(query) != null;
      if (keep) {
        kept.copy(query, values);
      }
      if (!keep || query instanceof Key.Inode) {
        changed((Key<?>) query);
      }
    }
    store(kept, askedAt);
  }

  /** Keeps a record only as a guess, also against reads that are still under way. */
  void doubt(Query<?> query) {
    if (keeps(query)) {
      long now = now();
      records.update(
          (Key<?>) query, held -> new Held(held == null ? null : held.value(), 0, now, true));
    }
  }

  /** As {@link #doubt}, but adds no record. */
  void doubtSparingly(Key<?> key) {
    if (records.get(key) != null) {
      doubt(key);
    } else {
      changed(key);
    }
  }

  private static Held overlapping(Held old, Held arrived) {
    if (!old.doubtful() && Objects.equals(old.value(), arrived.value())) {
      return old.askedAt() > arrived.askedAt() ? old : arrived;
    }
    // The requests overlapped and disagree, so either may be the newer.
    return new Held(arrived.value(), 0, Math.max(old.answeredAt(), arrived.answeredAt()), true);
  }

  /** For how long the record may have been out of date. */
  long age(Key<?> key, Held held) {
    // In this order, so that a time is never paired with reports from before it.
    long reported = reportedUpTo;
    if (held.doubtful() || changedAt.get(stripe(key)) >= held.askedAt()) {
      return NEVER;
    }
    boolean followed = trustedSince < held.askedAt() && !(key instanceof Key.Chunk);
    return now() - (followed ? Math.max(reported, held.askedAt()) : held.askedAt());
  }

  /** As {@link #age}, for fields that most reported changes leave alone. */
  long ageDespiteReports(Key<?> key, Held held) {
    return Math.min(age(key, held), now() - held.answeredAt());
  }

  /** Whether the engine vouches that no other client changed the directory's entries since then. */
  boolean entriesUnchanged(long directory, long since, Duration maxAge) {
    return now() - Math.max(since, reportedUpTo) < maxAge.toNanos()
        && trustedSince < since
        && changedAt.get(stripe(directory, -2)) < since;
  }

  boolean isTrusted() {
    return trustedSince != NEVER;
  }

  void trust(boolean trusted) {
    trustedSince = trusted ? now() : NEVER;
  }

  void reportedUpTo(long nanoTime) {
    reportedUpTo = nanoTime - origin;
  }

  void changed(Key<?> key) {
    changedAt.set(stripe(key), now());
  }

  private static int stripe(Key<?> key) {
    if (key instanceof Key.Edge edge) {
      return stripe(edge.parent(), -2);
    }
    if (key instanceof Key.Inode inode) {
      return stripe(inode.inode(), -1);
    }
    return key instanceof Key.Chunk chunk ? stripe(chunk.inode(), -1) : 0;
  }

  private static int stripe(long inode, int part) {
    return (int) ((inode * 0x9E37_79B9_7F4A_7C15L + part * 0xC2B2_AE3D_27D4_EB4FL) >>> 48);
  }
}
