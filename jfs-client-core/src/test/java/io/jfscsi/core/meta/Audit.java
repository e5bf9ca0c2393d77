package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Works out from a quiet volume's tree all that is stored about it, and compares. */
final class Audit {
  private final Engine engine;
  private final Set<StoredSlice> removed;
  private final Map<Key.Inode, Attr> inodes;
  private final Map<Long, Map<Long, Long>> parents = new HashMap<>();
  private final Map<Key.DirStat, Usage> stats = new HashMap<>();
  private final Map<QuotaId, Usage> charged = new HashMap<>();

  Audit(Engine engine, Set<StoredSlice> removed) throws FsException {
    this.engine = engine;
    this.removed = removed;
    inodes = all(engine, new Group.AllInodes());
  }

  static <K extends Key<V>, V> Map<K, V> all(Engine engine, Group<K, V> group) throws FsException {
    var rows = new LinkedHashMap<K, V>();
    engine.forEachPage(group, rows::putAll);
    return rows;
  }

  void run() throws FsException {
    walk(Inodes.ROOT);
    if (inodes.containsKey(new Key.Inode(Inodes.TRASH))) {
      walk(Inodes.TRASH);
    }
    links();
    usage();
    references();
  }

  private Attr attr(long inode) {
    return Objects.requireNonNull(
        inodes.get(new Key.Inode(inode)), "inode " + inode + " is missing");
  }

  private Usage walk(long directory) throws FsException {
    Usage own = Usage.NONE;
    Usage below = Usage.NONE;
    int subdirectories = 0;
    for (Entry entry : all(engine, new Group.Entries(directory)).values()) {
      Attr attr = attr(entry.inode());
      assertThat(entry.type()).isEqualTo(attr.type());
      parents.computeIfAbsent(entry.inode(), _ -> new HashMap<>()).merge(directory, 1L, Long::sum);
      own = own.plus(Usage.of(attr));
      if (attr.isDirectory()) {
        subdirectories++;
        below = below.plus(walk(entry.inode()));
      }
    }
    assertThat(attr(directory).nlink())
        .as("nlink of %d", directory)
        .isEqualTo(Inodes.isTrash(directory) ? 2 : 2 + subdirectories);
    stats.put(new Key.DirStat(directory), own);
    charged.put(QuotaId.directory(directory), own.plus(below));
    return own.plus(below);
  }

  private void links() throws FsException {
    var unnamed = new HashSet<Long>();
    for (Map.Entry<Key.Inode, Attr> row : inodes.entrySet()) {
      long inode = row.getKey().inode();
      Attr attr = row.getValue();
      Map<Long, Long> names = parents.get(inode);
      if (inode == Inodes.ROOT || inode == Inodes.TRASH) {
        continue;
      }
      if (names == null) {
        assertThat(attr.nlink()).as("nlink of unnamed %d", inode).isZero();
        unnamed.add(inode);
        continue;
      }
      assertThat(names.values().stream().mapToLong(count -> count).sum())
          .as("names of %d", inode)
          .isEqualTo(attr.isDirectory() ? 1 : attr.nlink());
      var recorded = new HashMap<Long, Long>();
      if (attr.parent() == 0) {
        all(engine, new Group.Parents(inode))
            .forEach((key, count) -> recorded.put(key.parent(), count));
      } else {
        recorded.put(attr.parent(), 1L);
      }
      recorded.values().removeIf(count -> count == 0);
      assertThat(recorded).as("parents of %d", inode).isEqualTo(names);
    }
    var sustained = new HashSet<Long>();
    for (Key.SessionExpiry session : all(engine, new Group.Sessions()).keySet()) {
      all(engine, new Group.SustainedBy(session.session()))
          .keySet()
          .forEach(key -> sustained.add(key.inode()));
    }
    assertThat(sustained).as("sustained inodes").isEqualTo(unnamed);
  }

  private void usage() throws FsException {
    Usage total = Usage.NONE;
    for (Map.Entry<Key.Inode, Attr> row : inodes.entrySet()) {
      if (row.getKey().inode() != Inodes.ROOT && row.getKey().inode() != Inodes.TRASH) {
        Usage usage = Usage.of(row.getValue());
        total = total.plus(usage);
        charged.merge(QuotaId.user(row.getValue().uid()), usage, Usage::plus);
        charged.merge(QuotaId.group(row.getValue().gid()), usage, Usage::plus);
      }
    }
    List<Long> expected = List.of(total.space(), total.inodes());
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(() ->
            assertThat(List.of(count(Counter.USED_SPACE), count(Counter.USED_INODES)))
                .as("totals")
                .isEqualTo(expected));
    assertThat(stats)
        .as("directory stats")
        .containsAllEntriesOf(all(engine, new Group.AllDirStats()));
    for (QuotaId.Kind kind : QuotaId.Kind.values()) {
      all(engine, new Group.QuotaUsages(kind))
          .forEach((key, used) -> {
            Usage counted = charged.getOrDefault(key.quota(), Usage.NONE);
            assertThat(used)
                .as("%s", key)
                .isEqualTo(new Usage(0, counted.space(), counted.inodes()));
          });
    }
  }

  private long count(Counter counter) throws FsException {
    return Objects.requireNonNullElse(engine.get(new Key.Count(counter)), 0L);
  }

  private void references() throws FsException {
    var counted = new HashMap<StoredSlice, Long>();
    all(engine, new Group.AllChunks())
        .forEach((key, slices) -> {
          assertThat(Chunks.startOf(key.index()))
              .as("start of %s", key)
              .isLessThan(attr(key.inode()).length());
          slices.stream()
              .filter(slice -> !slice.isHole())
              .forEach(slice -> counted.merge(slice.stored(), 1L, Long::sum));
        });
    all(engine, new Group.AllDelayedSlices())
        .values()
        .forEach(slices -> slices.forEach(slice -> counted.merge(slice, 1L, Long::sum)));
    var stored = new HashMap<StoredSlice, Long>();
    counted.keySet().forEach(slice -> stored.put(slice, 1L));
    all(engine, new Group.AllReferences()).forEach((key, count) -> stored.put(key.slice(), count));
    assertThat(stored).as("references").isEqualTo(counted);
    assertThat(removed).as("deleted slices").noneMatch(counted::containsKey);
    assertThat(all(engine, new Group.DeletedFiles())).isEmpty();
  }
}
