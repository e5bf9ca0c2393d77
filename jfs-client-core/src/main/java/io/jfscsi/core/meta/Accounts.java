package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Usage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Works out what a change charges to whom, and refuses growth past a limit. */
final class Accounts {
  private static final Key.Count SPACE = new Key.Count(Counter.USED_SPACE);
  private static final Key.Count INODES = new Key.Count(Counter.USED_INODES);

  private static final int MAX_UNCOUNTED = 10_000;

  private final Engine engine;
  private final Ancestry ancestry;
  private final Session session;
  private final Map<QuotaId, Quota> quotas = new ConcurrentHashMap<>();
  private final AtomicReference<Usage> total = new AtomicReference<>(Usage.NONE);
  private final Set<Long> uncounted = ConcurrentHashMap.newKeySet();
  private volatile boolean anyDirectoryQuota;

  Accounts(Engine engine, Session session, Ancestry ancestry) {
    this.ancestry = ancestry;
    this.engine = engine;

    this.session = session;
  }

  /** Re-reads the totals and every quota. */
  synchronized void refresh() throws FsException {
    var queries = new ArrayList<Query<?>>(List.of(SPACE, INODES));
    for (QuotaId.Kind kind : QuotaId.Kind.values()) {
      queries.add(new Group.QuotaLimits(kind));
      queries.add(new Group.QuotaUsages(kind));
    }
    Values values = engine.read(queries);
    total.set(new Usage(0, values.get(SPACE, 0L), values.get(INODES, 0L)));
    var found = new HashMap<QuotaId, Quota>();
    for (QuotaId.Kind kind : QuotaId.Kind.values()) {
      Map<Key.QuotaLimits, Limits> limits = values.members(new Group.QuotaLimits(kind));
      values
          .members(new Group.QuotaUsages(kind))
          .forEach((key, used) ->
              found.put(
                  key.quota(),
                  new Quota(
                      limits.getOrDefault(new Key.QuotaLimits(key.quota()), Limits.NEVER_SET),
                      used)));
    }
    quotas.putAll(found);
    quotas.keySet().retainAll(found.keySet());
    anyDirectoryQuota = found.keySet().stream().anyMatch(id -> id.kind() == QuotaId.Kind.DIRECTORY);
  }

  /** Re-reads the totals and these quotas. */
  void refresh(Collection<QuotaId> ids) throws FsException {
    var queries = new ArrayList<Query<?>>(List.of(SPACE, INODES));
    for (QuotaId id : ids) {
      queries.add(new Key.QuotaLimits(id));
      queries.add(new Key.QuotaUsage(id));
    }
    Values values = engine.read(queries);
    total.set(new Usage(0, values.get(SPACE, 0L), values.get(INODES, 0L)));
    for (QuotaId id : ids) {
      Usage used = values.get(new Key.QuotaUsage(id));
      if (used == null) {
        quotas.remove(id);
      } else {
        quotas.put(id, new Quota(values.get(new Key.QuotaLimits(id), Limits.NEVER_SET), used));
        if (id.kind() == QuotaId.Kind.DIRECTORY) {
          anyDirectoryQuota = true;
        }
      }
    }
  }

  Map<QuotaId, Quota> quotas() {
    return Collections.unmodifiableMap(quotas);
  }

  Quota volume() {
    Setting setting = session.setting();
    return new Quota(
        new Limits(setting.capacityBytes(), setting.inodeLimit()),
        Objects.requireNonNull(total.get()));
  }

  boolean hasLimits() {
    return !quotas.isEmpty()
        || session.setting().capacityBytes() > 0
        || session.setting().inodeLimit() > 0;
  }

  /** The quotas at or above a directory, nearest first. */
  List<QuotaId> quotasAbove(long directory) throws FsException {
    if (!anyDirectoryQuota || !session.setting().dirStats()) {
      return List.of();
    }
    var above = new ArrayList<QuotaId>();
    for (long inode : ancestry.of(directory)) {
      if (quotas.containsKey(QuotaId.directory(inode))) {
        above.add(QuotaId.directory(inode));
      }
    }
    return above;
  }

  /** Charges an inode itself: to the volume and to its owners. */
  void chargeInode(Ledger ledger, Attr owner, Usage delta) {
    ledger.addTotal(delta);
    if (session.setting().userGroupQuota()) {
      ledger.addQuota(QuotaId.user(owner.uid()), delta);
      ledger.addQuota(QuotaId.group(owner.gid()), delta);
    }
  }

  /** Charges an entry: to its directory's stats and to the quotas above it. */
  void chargeEntry(Ledger ledger, long directory, Usage delta) throws FsException {
    if (session.setting().dirStats() && directory != Inodes.TRASH) {
      ledger.addDirectory(directory, delta);
      List<QuotaId> above = ledger.quotasAbove.get(directory);
      if (above == null) {
        above = quotasAbove(directory);
        ledger.quotasAbove.put(directory, above);
      }
      above.forEach(quota -> ledger.addQuota(quota, delta));
    }
  }

  /** Charges a change of length, to the file and to each of its names. */
  void chargeResize(Transaction txn, long inode, Attr before, long length) throws FsException {
    if (length == before.length()) {
      return;
    }
    var delta =
        new Usage(
            length - before.length(), Usage.charge(length) - Usage.charge(before.length()), 0);
    chargeInode(txn.ledger, before, delta);
    if (before.nlink() == 0) {
      return;
    }
    if (before.parent() != 0) {
      chargeEntry(txn.ledger, before.parent(), delta);
      return;
    }
    for (Map.Entry<Key.Links, Long> links : txn.peekMembers(new Group.Parents(inode)).entrySet()) {
      if (links.getValue() > 0) {
        chargeEntry(txn.ledger, links.getKey().parent(), delta.times(links.getValue()));
      }
    }
  }

  /**
   * Refuses the ledger's growth if it passes a limit, by figures that it re-reads before it does.
   */
  void admit(Ledger ledger) throws FsException {
    if (ledger.isLimited() && refusal(ledger) != null) {
      session.refreshSetting();
      refresh(ledger.quotas().keySet());
      FsException refusal = refusal(ledger);
      if (refusal != null) {
        throw refusal;
      }
    }
  }

  private @Nullable FsException refusal(Ledger ledger) {
    for (Map.Entry<QuotaId, Usage> change : ledger.quotas().entrySet()) {
      Quota quota = quotas.get(change.getKey());
      if (quota != null && !quota.admits(change.getValue())) {
        QuotaId id = change.getKey();
        return new FsException(
            Errno.EDQUOT,
            "the quota of "
                + id.kind().name().toLowerCase(Locale.ROOT)
                + " "
                + id.id()
                + " is full");
      }
    }
    return volume().admits(ledger.total())
        ? null
        : new FsException(Errno.ENOSPC, session.setting() + " is full");
  }

  /** A commit's results carry other clients' usage too, which keeps the overshoot small. */
  void applied(Ledger ledger, Values results) {
    total.accumulateAndGet(ledger.total(), Usage::plus);
    ledger
        .quotas()
        .forEach((id, delta) ->
            quotas.computeIfPresent(
                id,
                (same, quota) ->
                    new Quota(
                        quota.limits(),
                        results.get(new Key.QuotaUsage(id), quota.used().plus(delta)))));
    for (long directory : ledger.directories()) {
      var key = new Key.DirStat(directory);
      if (results.has(key) && results.get(key) == null && uncounted.size() < MAX_UNCOUNTED) {
        uncounted.add(directory);
      }
    }
  }

  /** Directories that were found to have no stats. Whoever recounts one removes it. */
  Set<Long> uncounted() {
    return uncounted;
  }
}
