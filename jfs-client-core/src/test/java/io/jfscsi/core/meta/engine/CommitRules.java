package io.jfscsi.core.meta.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.LockOwner;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.meta.record.Usage;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Checks, compound writes, receipts and fencing. */
abstract class CommitRules extends EngineFixture {
  private static final Key.Note MARK = new Key.Note("test", "mark");

  private void holds(Check check) throws FsException {
    assertThat(engine.commit(new Commit(List.of(check), List.of(), null)))
        .as("%s", check)
        .isInstanceOf(Outcome.Applied.class);
  }

  /** The check stops a write, and the conflict gives these current values. */
  private Values fails(Check check) throws FsException {
    Outcome outcome =
        engine.commit(new Commit(List.of(check), List.of(put(MARK, "written")), null));
    assertThat(outcome).as("%s", check).isInstanceOf(Outcome.Conflict.class);
    assertThat(engine.get(MARK)).isNull();
    Values current = ((Outcome.Conflict) outcome).current();
    assertThat(current.has(check.query())).as("the conflict names %s", check.query()).isTrue();
    return current;
  }

  private <V> void compares(Key<V> key, V stored, V other) throws FsException {
    holds(new Check.Equal<>(key, null));
    assertThat(fails(new Check.Equal<>(key, stored)).get(key)).isNull();
    apply(put(key, stored));
    holds(new Check.Equal<>(key, stored));
    assertThat(fails(new Check.Equal<>(key, null)).get(key)).isEqualTo(stored);
    assertThat(fails(new Check.Equal<>(key, other)).get(key)).isEqualTo(stored);
  }

  private Outcome append(Receipt receipt) throws FsException {
    return engine.commit(
        new Commit(
            List.of(),
            List.of(new Write.Append(CHUNK, List.of(slice(receipt.sequence())), false)),
            receipt));
  }

  @Test
  void equalComparesEachKindOfRecord() throws FsException {
    compares(INODE, FILE, FILE.edit().tier(1).build());
    compares(
        new Key.Edge(1, ODD_NAME),
        new Entry(FileType.FILE, Inodes.TRASH + 1),
        new Entry(FileType.FILE, Inodes.TRASH + 2));
    compares(CHUNK, List.of(slice(1), slice(2)), List.of(slice(1)));
    compares(new Key.Xattr(7, Bytes.of("user.a")), Bytes.EMPTY, ODD_NAME);
    compares(new Key.SettingJson(), "{}", "{ }");
    compares(new Key.Count(Counter.FILE_CLEANUP), 1_700_000_000L, 5L);
    compares(new Key.Detached(7), 1_700_000_000L, 5L);
    compares(new Key.DelayedSlices(1, 2), List.of(slice(1).stored()), List.of(slice(2).stored()));
    compares(new Key.QuotaLimits(QuotaId.directory(7)), new Limits(1, 2), Limits.NEVER_SET);
    compares(new Key.DirStat(7), new Usage(1, 2, 3), new Usage(1, 2, 4));
    compares(new Key.Note("a", "b"), "one", "two");
    var sustained = new Key.Sustained(3, 7);
    assertThat(fails(new Check.Equal<>(sustained, true)).get(sustained)).isNull();
    apply(put(sustained, true));
    holds(new Check.Equal<>(sustained, true));
  }

  @Test
  void theWritesOfACommitTakeEffectInOrder() throws FsException {
    var other = new Key.Inode(INODE.inode() + 1);
    apply(put(other, FILE));
    apply(
        new Write.Patch(other, Set.of(), FILE, 1),
        put(MARK, "first"),
        put(CHUNK, List.of(slice(1))),
        put(INODE, FILE),
        put(other, FILE.edit().nlink(5).build()),
        put(MARK, "second"),
        put(CHUNK, List.of(slice(2))),
        new Write.Patch(other, Set.of(), FILE, 1),
        new Write.Append(CHUNK, List.of(slice(3)), false),
        new Write.Delete(INODE));

    assertThat(engine.get(MARK)).isEqualTo("second");
    assertThat(engine.get(CHUNK)).containsExactly(slice(2), slice(3));
    assertThat(engine.get(other)).isEqualTo(FILE.edit().nlink(6).build());
    assertThat(engine.get(INODE)).isNull();
  }

  @Test
  void equalComparesAWholeGroup() throws FsException {
    var group = new Group.Flocks(7);
    var one = new Key.Flock(7, new LockOwner(1, -1));
    var two = new Key.Flock(7, new LockOwner(2, 1));
    var both = Map.of(one, LockMode.READ, two, LockMode.READ);
    holds(new Check.Equal<>(group, Map.of()));
    apply(put(one, LockMode.READ), put(two, LockMode.READ));
    holds(new Check.Equal<>(group, both));
    assertThat(fails(new Check.Equal<>(group, Map.of(one, LockMode.READ))).members(group))
        .isEqualTo(both);
    fails(new Check.Equal<>(group, Map.of(one, LockMode.READ, two, LockMode.WRITE)));
  }

  @Test
  void matchesLooksOnlyAtItsFields() throws FsException {
    assertThat(fails(new Check.Matches(INODE, Set.of(), FILE)).get(INODE)).isNull();
    apply(put(INODE, FILE));
    var later = new Time(NOW.seconds(), NOW.nanos() + 1);
    var different =
        new Attr(1, FileType.FILE, 0600, 1, 2, later, later, later, 3, 4, 0, 5, 0, 6, 0);
    for (AttrField field : AttrField.values()) {
      Attr guess = AttrField.copy(Set.of(field), different, FILE);
      holds(new Check.Matches(INODE, EnumSet.complementOf(EnumSet.of(field)), guess));
      assertThat(fails(new Check.Matches(INODE, Set.of(field), guess)).get(INODE)).isEqualTo(FILE);
    }
  }

  @Test
  void emptyFailsWithAnEntry() throws FsException {
    var entries = new Group.Entries(7);
    holds(new Check.Empty(entries));
    apply(put(new Key.Edge(7, ODD_NAME), new Entry(FileType.FILE, 8)));
    assertThat(fails(new Check.Empty(entries)).members(entries))
        .containsOnlyKeys(new Key.Edge(7, ODD_NAME));
  }

  @Test
  void aPutReplacesAListOfAnyLength() throws FsException {
    for (int length : List.of(3, 2500, 2, 1)) {
      List<Slice> slices = IntStream.range(length, 2 * length).mapToObj(id -> slice(id)).toList();
      apply(put(CHUNK, slices));
      assertThat(engine.get(CHUNK)).isEqualTo(slices);
    }
  }

  @Test
  void putsAndDeletionsOfOneRecordKeepTheirOrder() throws FsException {
    var kept = new Key.Edge(7, ODD_NAME);
    var gone = new Key.Edge(7, Bytes.of("gone"));
    var entry = new Entry(FileType.FILE, 8);
    apply(
        new Write.Delete(kept),
        put(kept, entry),
        put(gone, entry),
        new Write.Delete(gone),
        put(INODE, FILE),
        new Write.Delete(INODE),
        put(CHUNK, List.of(slice(1))),
        new Write.Append(CHUNK, List.of(slice(2)), true));
    assertThat(engine.members(new Group.Entries(7))).containsOnlyKeys(kept);
    assertThat(engine.get(INODE)).isNull();
    assertThat(engine.get(CHUNK)).containsExactly(slice(1), slice(2));
  }

  @Test
  void replacingAPrefixKeepsLaterRecords() throws FsException {
    fails(new Check.StartsWith(CHUNK, List.of(slice(1))));
    apply(put(CHUNK, List.of(slice(1), slice(2), slice(3))));
    holds(new Check.StartsWith(CHUNK, List.of(slice(1), slice(2))));
    assertThat(fails(new Check.StartsWith(CHUNK, List.of(slice(2)))).get(CHUNK))
        .containsExactly(slice(1), slice(2), slice(3));
    apply(new Write.ReplacePrefix(CHUNK, 2, List.of(slice(8), slice(9))));
    assertThat(engine.get(CHUNK)).containsExactly(slice(8), slice(9), slice(3));
    apply(new Write.ReplacePrefix(CHUNK, 3, List.of()));
    assertThat(engine.get(CHUNK)).isNull();
  }

  @Test
  void appendReportsTheLengthAndCanSpareAMissingList() throws FsException {
    apply(new Write.Append(CHUNK, List.of(slice(1)), true));
    assertThat(engine.get(CHUNK)).isNull();
    apply(new Write.Append(CHUNK, List.of(slice(1), slice(2)), false));
    assertThat(apply(new Write.Append(CHUNK, List.of(slice(3)), true)).chunkLengths())
        .isEqualTo(Map.of(CHUNK, 3));
    assertThat(engine.get(CHUNK)).containsExactly(slice(1), slice(2), slice(3));
  }

  @Test
  void aVeryLongListIsWrittenAndComparedWhole() throws FsException {
    List<Slice> slices = LongStream.rangeClosed(1, 9000).mapToObj(EngineFixture::slice).toList();
    apply(new Write.Append(CHUNK, slices, false));
    holds(new Check.Equal<>(CHUNK, slices));
    apply(new Write.ReplacePrefix(CHUNK, 9000, slices.reversed()));
    assertThat(engine.get(CHUNK)).isEqualTo(slices.reversed());
  }

  @Test
  void patchChangesItsFieldsAndNeverCreates() throws FsException {
    var patch =
        new Write.Patch(
            INODE,
            Set.of(AttrField.MTIME, AttrField.CTIME),
            Attr.of(FileType.FILE, 0, 9, Time.EPOCH),
            -1);
    apply(patch);
    assertThat(engine.get(INODE)).isNull();
    Attr before = FILE.edit().nlink(256).accessAcl(2).tier(1).build();
    apply(put(INODE, before));
    assertThat(apply(patch).results().get(INODE))
        .isEqualTo(engine.get(INODE))
        .isEqualTo(before.edit().mtime(Time.EPOCH).ctime(Time.EPOCH).nlink(255).build());
  }

  @Test
  void writesApplyInOrder() throws FsException {
    apply(
        put(INODE, FILE),
        new Write.Patch(INODE, Set.of(), FILE, 2),
        put(MARK, "a"),
        new Write.Delete(MARK));
    assertThat(engine.get(INODE)).isEqualTo(FILE.edit().nlink(3).build());
    assertThat(engine.get(MARK)).isNull();
  }

  @Test
  void referencesCountFromOne() throws FsException {
    var key = new Key.References(slice(1).stored());
    apply(new Write.NewSlice(key.slice(), 1));
    assertThat(apply(new Write.Add(key, 2)).results().get(key)).isEqualTo(3);
    assertThat(apply(new Write.Add(key, -3)).results().get(key)).isZero();
    assertThat(engine.get(key)).isZero();
    var unknown = new Key.References(slice(2).stored());
    assertThat(apply(new Write.Add(unknown, -1)).results().get(unknown)).isZero();
    apply(new Write.NewSlice(slice(3).stored(), 0), new Write.Delete(key));
    assertThat(scanned(new Group.AllReferences()))
        .isEqualTo(Map.of(unknown, 0L, new Key.References(slice(3).stored()), 0L));
  }

  @Test
  void totalsAddUpBeyondWhatADoubleHolds() throws FsException {
    apply(new Write.Add(SPACE, (1L << 56) + 2));
    apply(new Write.Add(SPACE, -1));
    await().pollDelay(Duration.ZERO).until(() -> Objects.equals(engine.get(SPACE), (1L << 56) + 1));
  }

  @Test
  void usageIsAddedToDirectoriesOnlyWhereItIsKept() throws FsException {
    var delta = new Usage(0, (1L << 56) + 1, -1);
    var stat = new Key.DirStat(7);
    var quota = new Key.QuotaUsage(QuotaId.directory(7));
    var user = new Key.QuotaUsage(QuotaId.user(7));
    Write[] adds = {
      new Write.AddUsage(stat, delta),
      new Write.AddUsage(quota, delta),
      new Write.AddUsage(user, delta)
    };
    Values first = apply(adds).results();
    assertThat(first.has(stat)).isTrue();
    assertThat(Arrays.asList(first.get(stat), engine.get(stat), engine.get(quota)))
        .containsOnlyNulls();
    assertThat(engine.get(new Key.QuotaLimits(user.quota()))).isEqualTo(Limits.NEVER_SET);
    apply(
        put(stat, new Usage(5, 0, 0)),
        put(new Key.QuotaLimits(quota.quota()), new Limits(1, 1)),
        put(quota, Usage.NONE));
    Values second = apply(adds).results();
    assertThat(second.has(stat) && second.get(stat) == null).as("left without").isFalse();
    assertThat(engine.get(stat)).isEqualTo(new Usage(5, delta.space(), -1));
    assertThat(second.get(quota)).isEqualTo(delta);
    assertThat(second.get(user)).isEqualTo(delta.times(2));
  }

  @Test
  void clearEmptiesOneGroup() throws FsException {
    var kept = new Key.Xattr(77, Bytes.of("a"));
    apply(
        put(new Key.Xattr(7, Bytes.of("a")), ODD_NAME),
        put(kept, ODD_NAME),
        put(new Key.DirStat(1), Usage.NONE),
        new Write.AddUsage(new Key.QuotaUsage(QuotaId.user(1)), new Usage(0, 1, 1)),
        new Write.AddUsage(new Key.QuotaUsage(QuotaId.group(1)), new Usage(0, 1, 1)));
    apply(
        new Write.Clear(new Group.Xattrs(7)),
        new Write.Clear(new Group.AllDirStats()),
        new Write.Clear(new Group.QuotaUsages(QuotaId.Kind.USER)),
        new Write.Clear(new Group.QuotaLimits(QuotaId.Kind.USER)));
    assertThat(whole(new Group.Xattrs(7))).isEmpty();
    assertThat(scanned(new Group.AllDirStats())).isEmpty();
    assertThat(whole(new Group.QuotaUsages(QuotaId.Kind.USER))).isEmpty();
    assertThat(whole(new Group.QuotaUsages(QuotaId.Kind.GROUP))).hasSize(1);
    assertThat(engine.get(kept)).isEqualTo(ODD_NAME);
  }

  @Test
  void aCommitThatIsSentTwiceAppliesOnce() throws FsException {
    var receipt = new Receipt(3, 1, 0, (1L << 53) - 1);
    assertThat(List.of(append(receipt), append(receipt)))
        .hasOnlyElementsOfType(Outcome.Applied.class);
    assertThat(engine.get(CHUNK)).hasSize(1);
  }

  @Test
  void fencingTellsWhatWasAppliedAndStopsTheOldProcess() throws FsException {
    append(new Receipt(3, 1, 0, 10));
    append(new Receipt(3, 1, 0, 1_800_000_000_000_011L));
    append(new Receipt(3, 1, 5000, 12));
    append(new Receipt(33, 1, 1, 13));
    engine.commit(
        new Commit(
            List.of(new Check.Equal<>(INODE, FILE)),
            List.of(put(MARK, "a")),
            new Receipt(3, 1, 5000, 14)));
    engine.keepReceipts(3, Duration.ofHours(1));
    assertThat(engine.fence(3, 2)).isEqualTo(Map.of(0, 1_800_000_000_000_011L, 5000, 12L));
    assertThat(append(new Receipt(3, 1, 1, 15))).isInstanceOf(Outcome.Fenced.class);
    assertThat(append(new Receipt(3, 2, 1, 16))).isInstanceOf(Outcome.Applied.class);
    assertThat(engine.get(CHUNK)).hasSize(5);
    engine.keepReceipts(3, Duration.ZERO);
    assertThat(engine.fence(3, 3)).isEmpty();
  }

  @Test
  void racingCommitsLoseNoUpdate() throws Exception {
    apply(put(INODE, FILE));
    Callable<Boolean> grow =
        () -> {
          for (int done = 0; done < 15; ) {
            Attr old = Objects.requireNonNull(engine.get(INODE));
            var commit =
                new Commit(
                    List.of(new Check.Equal<>(INODE, old)),
                    List.of(put(INODE, old.edit().length(old.length() + 1).build())),
                    null);
            done += engine.commit(commit) instanceof Outcome.Applied ? 1 : 0;
          }
          return true;
        };
    try (ExecutorService threads = Executors.newFixedThreadPool(4)) {
      for (Future<Boolean> result : threads.invokeAll(Collections.nCopies(4, grow))) {
        result.get();
      }
    }
    assertThat(engine.get(INODE)).isEqualTo(FILE.edit().length(60).build());
  }
}
