package io.jfscsi.core.meta.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.LockOwner;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.RangeLock;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.meta.record.Usage;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Storing, reading and scanning each kind of record. */
abstract class RecordRules extends EngineFixture {
  private static final LockOwner OWNER = new LockOwner(3, 0xFEDC_BA98_7654_3210L);

  private <V> void keeps(Key<V> key, V first, V second) throws FsException {
    assertThat(engine.get(key)).as("%s at first", key).isNull();
    for (V value : List.of(first, second)) {
      apply(put(key, value));
      assertThat(engine.get(key)).as("%s", key).isEqualTo(value);
    }
    apply(new Write.Delete(key));
    assertThat(engine.get(key)).as("%s deleted", key).isNull();
  }

  private <K extends Key<V>, V> void lists(Group<K, V> group, K key, V value) throws FsException {
    assertThat(whole(group)).as("%s at first", group).isEmpty();
    apply(put(key, value));
    assertThat(whole(group)).isEqualTo(scanned(group)).isEqualTo(Map.of(key, value));
  }

  @Test
  void everyRecordReadsBackUntilItIsDeleted() throws FsException {
    keeps(new Key.SettingJson(), "{\"Name\":\"a\"}", "{\"Name\":\"é\"}");
    keeps(
        INODE,
        FILE,
        FILE.edit()
            .uid(-2)
            .gid(-3)
            .rdev(-1)
            .accessAcl(4)
            .defaultAcl(5)
            .tier(3)
            .length(1L << 56)
            .build());
    keeps(
        new Key.Inode(Inodes.TRASH + 1),
        FILE,
        FILE.edit().parent(Inodes.TRASH + 3).mtime(new Time(-5, 999_999_999)).build());
    keeps(
        new Key.Edge(Inodes.TRASH + 1, ODD_NAME),
        new Entry(FileType.FILE, 7),
        new Entry(FileType.DIRECTORY, Inodes.TRASH + 3));
    keeps(CHUNK, List.of(slice(1), Slice.hole(5, 5)), List.of(slice(Long.MAX_VALUE)));
    keeps(new Key.Symlink(7), ODD_NAME, Bytes.of("x".repeat(4096)));
    keeps(new Key.Xattr(7, Bytes.of("user.a")), Bytes.EMPTY, Bytes.wrap(new byte[60_000]));
    keeps(new Key.Flock(7, OWNER), LockMode.READ, LockMode.WRITE);
    keeps(
        new Key.Plock(7, OWNER),
        List.of(new RangeLock(LockMode.READ, 9, 0, 4)),
        List.of(new RangeLock(LockMode.WRITE, 9, 5, Long.MAX_VALUE)));
    keeps(new Key.Sustained(3, 7), true, true);
    keeps(new Key.SessionExpiry(3), 1_700_000_000L, 1_800_000_000L);
    keeps(new Key.DeletedFile(7, 1L << 40), 1_700_000_000L, 1_800_000_000L);
    keeps(
        new Key.DelayedSlices(9, 1_700_000_000),
        List.of(new StoredSlice(1, 2)),
        List.of(new StoredSlice(3, 4), new StoredSlice(3, 4)));
    keeps(new Key.Detached(7), 1_700_000_000L, 1_800_000_000L);
    keeps(new Key.DirStat(7), Usage.NONE, new Usage(1, 4096, -3));
    keeps(new Key.QuotaLimits(QuotaId.user(-2)), new Limits(1L << 60, 0), Limits.NEVER_SET);
    keeps(new Key.Note("topic", "näme"), "one", "two");
    keeps(new Key.Count(Counter.TRASH_CLEANUP), 5L, 1_800_000_000L);
  }

  @Test
  void namesThatDifferInCaseOrPaddingAreDifferent() throws FsException {
    List<String> names = List.of("a", "A", "a ", "á");
    for (String name : names) {
      apply(
          put(new Key.Edge(1, Bytes.of(name)), new Entry(FileType.FILE, 7)),
          put(new Key.Xattr(7, Bytes.of(name)), Bytes.EMPTY));
    }
    assertThat(whole(new Group.Entries(1))).hasSameSizeAs(names);
    assertThat(whole(new Group.Xattrs(7))).hasSameSizeAs(names);
  }

  @Test
  void groupsHoldTheirOwnRecordsOnly() throws FsException {
    for (long id : List.of(1L, 11L)) {
      lists(new Group.Entries(id), new Key.Edge(id, ODD_NAME), new Entry(FileType.FILE, 7));
      lists(new Group.Xattrs(id), new Key.Xattr(id, Bytes.of("user.a")), ODD_NAME);
      lists(new Group.Flocks(id), new Key.Flock(id, OWNER), LockMode.READ);
      lists(
          new Group.Plocks(id),
          new Key.Plock(id, OWNER),
          List.of(new RangeLock(LockMode.WRITE, 1, 2, 3)));
      lists(new Group.SustainedBy(id), new Key.Sustained(id, 7), true);
      lists(new Group.Notes("t" + id), new Key.Note("t" + id, "a:b*"), "text");
    }
    lists(new Group.Sessions(), new Key.SessionExpiry(3), 99L);
    lists(new Group.DeletedFiles(), new Key.DeletedFile(7, 100), 99L);
    lists(new Group.DetachedNodes(), new Key.Detached(7), 99L);
    for (QuotaId.Kind kind : QuotaId.Kind.values()) {
      var quota = new QuotaId(kind, 7);
      lists(new Group.QuotaLimits(kind), new Key.QuotaLimits(quota), new Limits(1, 2));
      apply(put(new Key.QuotaUsage(quota), new Usage(0, 3, 4)));
      var usages = new Group.QuotaUsages(kind);
      assertThat(whole(usages))
          .isEqualTo(scanned(usages))
          .isEqualTo(Map.of(new Key.QuotaUsage(quota), new Usage(0, 3, 4)));
    }
  }

  @Test
  void scansOfTheWholeVolumeFindEachKind() throws FsException {
    var far = new Key.Chunk(7, Integer.MAX_VALUE);
    var other = new Key.Chunk(77, 0);
    var delayed = new Key.DelayedSlices(9, 99);
    apply(
        put(INODE, FILE),
        put(CHUNK, List.of(slice(1))),
        put(far, List.of(slice(2))),
        put(other, List.of(slice(3))),
        put(delayed, List.of(slice(4).stored())),
        put(new Key.DirStat(1), new Usage(1, 2, 3)),
        new Write.NewSlice(slice(1).stored(), 3));
    assertThat(scanned(new Group.AllInodes())).isEqualTo(Map.of(INODE, FILE));
    assertThat(scanned(new Group.AllChunks())).containsOnlyKeys(CHUNK, far, other);
    assertThat(scanned(new Group.AllChunksOf(7)))
        .isEqualTo(Map.of(CHUNK, List.of(slice(1)), far, List.of(slice(2))));
    assertThat(scanned(new Group.AllDelayedSlices()))
        .isEqualTo(Map.of(delayed, List.of(slice(4).stored())));
    assertThat(scanned(new Group.AllDirStats()))
        .isEqualTo(Map.of(new Key.DirStat(1), new Usage(1, 2, 3)));
    assertThat(scanned(new Group.AllReferences()))
        .containsEntry(new Key.References(slice(1).stored()), 3L);
  }

  @Test
  void aScanMissesNothingWhileItsOwnRowsAreDeleted() throws FsException {
    List<Key.Edge> edges =
        IntStream.range(0, 700).mapToObj(i -> new Key.Edge(1, Bytes.of("name" + i))).toList();
    apply(edges.stream().map(edge -> put(edge, new Entry(FileType.FILE, 7))).toArray(Write[]::new));
    var seen = new HashSet<Key.Edge>();
    int pages = 0;
    for (Bytes cursor = Bytes.EMPTY; cursor != null; pages++) {
      Page<Key.Edge, Entry> page = engine.scan(new Group.Entries(1), cursor, 100);
      seen.addAll(page.rows().keySet());
      apply(page.rows().keySet().stream().map(Write.Delete::new).toArray(Write[]::new));
      cursor = page.next();
    }
    assertThat(seen).isEqualTo(Set.copyOf(edges));
    assertThat(pages).isGreaterThan(2);
  }

  @Test
  void indexesAgreeWithTheRecordsThatTheyIndex() throws FsException {
    var entry = new Entry(FileType.FILE, 7);
    var flocked = new Key.Locked(3, 7, false);
    var plocked = new Key.Locked(3, 8, true);
    apply(
        put(INODE, FILE.edit().parent(0).nlink(2).build()),
        put(new Key.Edge(1, Bytes.of("a")), entry),
        put(new Key.Edge(1, Bytes.of("b")), entry),
        new Write.Add(new Key.Links(7, 1), 2),
        put(new Key.Flock(7, OWNER), LockMode.READ),
        put(flocked, true),
        put(new Key.Plock(8, OWNER), List.of(new RangeLock(LockMode.READ, 1, 2, 3))),
        put(plocked, true));
    assertThat(whole(new Group.Parents(7))).isEqualTo(Map.of(new Key.Links(7, 1), 2L));
    assertThat(whole(new Group.LockedBy(3))).containsOnlyKeys(flocked, plocked);
    assertThat(engine.get(flocked)).isTrue();
    apply(new Write.Delete(new Key.Flock(7, OWNER)), new Write.Delete(flocked));
    assertThat(engine.get(flocked)).isNull();
  }

  @Test
  void renewingASessionKeepsItsInfo() throws FsException {
    var info = new Key.SessionInfo(3);
    var expiry = new Key.SessionExpiry(3);
    apply(put(expiry, 5L), put(info, "{}"));
    apply(put(expiry, 6L));
    assertThat(engine.get(info)).isEqualTo("{}");
    apply(new Write.Delete(info), new Write.Delete(expiry));
    assertThat(engine.get(info)).isNull();
  }

  @Test
  void idsAreNeverGivenTwiceAndCountersReadAsTheLastGiven() throws FsException {
    for (Counter counter : List.of(Counter.INODE, Counter.SLICE, Counter.SESSION, Counter.TRASH)) {
      long first = engine.takeIds(counter, 10);
      long second = engine.takeIds(counter, (1L << 55) + 1);
      assertThat(first).isBetween(10L, 11L);
      assertThat(engine.get(new Key.Count(counter)))
          .isEqualTo(second)
          .isEqualTo(first + (1L << 55) + 1);
    }
  }

  @Test
  void eachAclRuleGetsAnId() throws FsException {
    var plain = new Acl(7, 5, Acl.NO_MASK, 0, List.of(), List.of());
    var named = new Acl(6, 4, 7, 1, List.of(new Acl.Named(-2, 6)), List.of(new Acl.Named(9, 1)));
    var first = new Key.AclRule(engine.addAcl(plain));
    var second = new Key.AclRule(engine.addAcl(named));
    assertThat(first.id()).isPositive();
    assertThat(engine.get(second)).isEqualTo(named);
    assertThat(whole(new Group.AclRules())).isEqualTo(Map.of(first, plain, second, named));
  }

  @Test
  void theLogKeepsItsOrderAndItsVersionsWhenTrimmed() throws FsException {
    apply(new Write.Log("a"), new Write.Log("b"));
    apply(new Write.Log("c"));
    Map<Key.LogLine, String> lines = scanned(new Group.AllLogLines(0));
    assertThat(lines.values()).containsExactly("a", "b", "c");
    List<Key.LogLine> keys = List.copyOf(lines.keySet());
    assertThat(scanned(new Group.AllLogLines(keys.getFirst().version())).values())
        .containsExactly("b", "c");
    apply(new Write.TrimLog(keys.get(1).version()));
    apply(new Write.TrimLog(keys.getFirst().version()));
    assertThat(scanned(new Group.AllLogLines(0))).isEqualTo(Map.of(keys.getLast(), "c"));
  }

  @Test
  void destroyLeavesNothing() throws FsException {
    apply(put(new Key.SettingJson(), "{}"), put(INODE, FILE), put(new Key.Note("a", "b"), "c"));
    engine.fence(3, 2);
    assertThat(engine.isEmpty()).isFalse();
    engine.destroy();
    assertThat(engine.isEmpty()).isTrue();
    assertThat(engine.get(new Key.SettingJson())).isNull();
  }
}
