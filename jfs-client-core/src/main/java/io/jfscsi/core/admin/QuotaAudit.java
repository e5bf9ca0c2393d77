package io.jfscsi.core.admin;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Quota;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Usage;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares quotas' recorded usage with a count, and corrects it on request. */
public final class QuotaAudit {
  /** Space in bytes, and inodes. */
  public record Drift(QuotaId quota, Usage recorded, Usage counted) {}

  private final Engine engine;
  private final Metadata meta;

  public QuotaAudit(Engine engine, Metadata meta) {
    this.engine = engine;
    this.meta = meta;
  }

  public List<Drift> checkDirectory(long inode, boolean repair) throws FsException {
    var id = QuotaId.directory(inode);
    return compare(Map.of(id, meta.trees().usageBelow(inode)), id::equals, repair);
  }

  /** Checks one user or group, or with null all of them. */
  public List<Drift> checkOwners(@Nullable QuotaId only, boolean repair) throws FsException {
    Map<QuotaId, Usage> counted = new HashMap<>();
    // A scan may repeat a record. One bit for each inode keeps it from being counted twice.
    Map<Long, BitSet> seen = new HashMap<>();
    engine.forEachPage(
        new Group.AllInodes(),
        rows ->
            rows.forEach((key, attr) -> {
              BitSet bits = seen.computeIfAbsent(key.inode() >> 16, _ -> new BitSet());
              int bit = (int) (key.inode() & 0xFFFF);
              if (key.inode() != Inodes.ROOT && key.inode() != Inodes.TRASH && !bits.get(bit)) {
                bits.set(bit);
                counted.merge(QuotaId.user(attr.uid()), Usage.of(attr), Usage::plus);
                counted.merge(QuotaId.group(attr.gid()), Usage.of(attr), Usage::plus);
              }
            }));
    return compare(
        counted,
        id -> only == null ? id.kind() != QuotaId.Kind.DIRECTORY : id.equals(only),
        repair);
  }

  private List<Drift> compare(
      Map<QuotaId, Usage> counted, Predicate<QuotaId> wanted, boolean repair) throws FsException {
    Map<QuotaId, Quota> recorded = meta.quotas().all();
    List<Drift> drifts = new ArrayList<>();
    for (QuotaId id :
        Stream.concat(counted.keySet().stream(), recorded.keySet().stream())
            .filter(wanted)
            .distinct()
            .sorted(Comparator.comparing(QuotaId::kind).thenComparingLong(QuotaId::id))
            .toList()) {
      Quota quota = recorded.get(id);
      var drift =
          new Drift(
              id, quota == null ? Usage.NONE : quota.used(), counted.getOrDefault(id, Usage.NONE));
      if (drift.recorded.space() != drift.counted.space()
          || drift.recorded.inodes() != drift.counted.inodes()) {
        drifts.add(drift);
        if (repair) {
          meta.quotas().setUsage(id, drift.counted);
        }
      }
    }
    return drifts;
  }
}
