package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Usage;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Limits on directories, users and groups, and the free space that they leave. */
public final class Quotas {
  private static final long UNLIMITED_BYTES = 1L << 50;
  private static final long UNLIMITED_INODES = 10L << 20;

  /** The figures of statfs(2). */
  public record Space(long totalBytes, long freeBytes, long usedInodes, long freeInodes) {}

  private final Context context;
  private final Accounts accounts;
  private final Census census;

  Quotas(Context context, Census census) {
    this.context = context;
    this.accounts = context.accounts();
    this.census = census;
  }

  /**
   * The room that the volume and the quotas above an inode leave; if not {@code fresh}, as of the
   * last heartbeat.
   */
  public Space space(long inode, boolean fresh) throws FsException {
    long stored = context.root().in(inode);
    Attr attr = stored >= Inodes.RESERVED ? null : context.recent(stored).attr();
    long directory =
        attr == null || attr.parent() == 0
            ? context.root().in(Inodes.ROOT)
            : attr.isDirectory() ? stored : attr.parent();
    List<QuotaId> above = accounts.quotasAbove(directory);
    if (fresh) {
      accounts.refresh(above);
    }
    Space space = ofVolume(accounts.volume());
    for (QuotaId id : above.reversed()) {
      Quota quota = accounts.quotas().get(id);
      space = quota == null ? space : narrow(space, quota);
    }
    return space;
  }

  private static Space ofVolume(Quota volume) {
    long used = Math.max(0, volume.used().space());
    long total = volume.limits().spaceBytes();
    if (total <= 0) {
      total = UNLIMITED_BYTES;
      while (used > total / 5 * 4 && total < Long.MAX_VALUE / 2) {
        total *= 2;
      }
    }
    long inodes = Math.max(0, volume.used().inodes());
    long freeInodes = UNLIMITED_INODES;
    while (inodes > 4 * freeInodes) {
      freeInodes *= 2;
    }
    long limit = volume.limits().inodes();
    return new Space(
        Math.max(total, used),
        Math.max(0, total - used),
        inodes,
        limit > 0 ? Math.max(0, limit - inodes) : freeInodes);
  }

  /** The nearest quota says what is used; the tightest says what is free. */
  private static Space narrow(Space outer, Quota quota) {
    long used = Math.max(0, quota.used().space());
    long inodes = Math.max(0, quota.used().inodes());
    long free = left(outer.freeBytes(), quota.limits().spaceBytes(), used);
    return new Space(
        used + free, free, inodes, left(outer.freeInodes(), quota.limits().inodes(), inodes));
  }

  private static long left(long outerFree, long limit, long used) {
    return limit <= 0 ? outerFree : Math.clamp(limit - used, 0, outerFree);
  }

  /** Every quota, as the engine has it now. Directories go by their stored inodes. */
  public Map<QuotaId, Quota> all() throws FsException {
    accounts.refresh();
    return Map.copyOf(accounts.quotas());
  }

  public @Nullable Quota get(QuotaId id) throws FsException {
    QuotaId stored = stored(id);
    accounts.refresh(List.of(stored));
    return accounts.quotas().get(stored);
  }

  /**
   * Sets a quota's limits; a negative one stays as it was. A new directory quota starts from a
   * count of the tree. It is kept up only while the volume has directory stats on.
   */
  public Quota set(QuotaId id, Limits limits) throws FsException {
    QuotaId stored = stored(id);
    var limitsKey = new Key.QuotaLimits(stored);
    var usageKey = new Key.QuotaUsage(stored);
    boolean directory = stored.kind() == QuotaId.Kind.DIRECTORY;
    Quota quota =
        context
            .transactions()
            .call(txn -> {
              txn.need(limitsKey, usageKey);
              if (directory) {
                txn.directory(stored.id());
              }
              Limits old = Objects.requireNonNullElse(txn.read(limitsKey), Limits.NEVER_SET);
              var merged =
                  new Limits(
                      limits.spaceBytes() < 0 ? old.spaceBytes() : limits.spaceBytes(),
                      limits.inodes() < 0 ? old.inodes() : limits.inodes());
              txn.put(limitsKey, merged);
              Usage used = txn.peek(usageKey);
              if (used == null) {
                used = withoutLength(directory ? census.below(stored.id()) : Usage.NONE);
                txn.put(usageKey, used);
              }
              txn.log(() ->
                  Changelog.call(
                      "SETQUOTA",
                      stored.kind().code(),
                      stored.id(),
                      merged.spaceBytes(),
                      merged.inodes()));
              return new Quota(merged, used);
            });
    accounts.refresh(List.of(stored));
    return quota;
  }

  /** Overwrites a quota's usage, after a recount. */
  public void setUsage(QuotaId id, Usage used) throws FsException {
    QuotaId stored = stored(id);
    context
        .transactions()
        .run(txn -> {
          if (txn.read(new Key.QuotaLimits(stored)) == null) {
            txn.put(new Key.QuotaLimits(stored), Limits.NEVER_SET);
          }
          txn.put(new Key.QuotaUsage(stored), withoutLength(used));
        });
    accounts.refresh(List.of(stored));
  }

  /** Removes a quota's limits. Users and groups go on being counted. */
  public void delete(QuotaId id) throws FsException {
    QuotaId stored = stored(id);
    context
        .transactions()
        .run(txn -> {
          if (stored.kind() == QuotaId.Kind.DIRECTORY) {
            txn.delete(new Key.QuotaUsage(stored));
            txn.delete(new Key.QuotaLimits(stored));
          } else if (txn.read(new Key.QuotaLimits(stored)) != null) {
            txn.put(new Key.QuotaLimits(stored), Limits.NEVER_SET);
          }
          txn.log(() -> Changelog.call("DELQUOTA", stored.kind().code(), stored.id()));
        });
    accounts.refresh(List.of(stored));
  }

  private static Usage withoutLength(Usage usage) {
    return new Usage(0, usage.space(), usage.inodes());
  }

  private QuotaId stored(QuotaId id) {
    return id.kind() == QuotaId.Kind.DIRECTORY ? QuotaId.directory(context.root().in(id.id())) : id;
  }
}
