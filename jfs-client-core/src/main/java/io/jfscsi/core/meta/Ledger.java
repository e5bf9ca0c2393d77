package io.jfscsi.core.meta;

import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Usage;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The changes of usage that one commit carries, summed so that each figure is written once. */
final class Ledger {
  /** Looked up once for each directory, so that all of a commit's charges there agree. */
  final Map<Long, List<QuotaId>> quotasAbove = new HashMap<>();

  private final Map<Long, Usage> directories = new TreeMap<>();
  private final Map<QuotaId, Usage> quotas = new LinkedHashMap<>();
  private Usage total = Usage.NONE;
  private boolean limited = true;

  void addTotal(Usage delta) {
    total = total.plus(delta);
  }

  void addDirectory(long directory, Usage delta) {
    directories.merge(directory, delta, Usage::plus);
  }

  void addQuota(QuotaId quota, Usage delta) {
    quotas.merge(quota, new Usage(0, delta.space(), delta.inodes()), Usage::plus);
  }

  /** For growth that a deletion needs, which must work on a full volume. */
  void waiveLimits() {
    limited = false;
  }

  boolean isLimited() {
    return limited;
  }

  Usage total() {
    return total;
  }

  Map<QuotaId, Usage> quotas() {
    return quotas;
  }

  Set<Long> directories() {
    return directories.keySet();
  }

  void addTo(List<Write> writes) {
    if (total.space() != 0) {
      writes.add(new Write.Add(new Key.Count(Counter.USED_SPACE), total.space()));
    }
    if (total.inodes() != 0) {
      writes.add(new Write.Add(new Key.Count(Counter.USED_INODES), total.inodes()));
    }
    directories.forEach((directory, delta) -> add(writes, new Key.DirStat(directory), delta));
    quotas.forEach((quota, delta) -> add(writes, new Key.QuotaUsage(quota), delta));
  }

  private static void add(List<Write> writes, Key<Usage> key, Usage delta) {
    if (!delta.equals(Usage.NONE)) {
      writes.add(new Write.AddUsage(key, delta));
    }
  }
}
