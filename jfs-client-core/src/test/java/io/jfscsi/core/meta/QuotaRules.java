package io.jfscsi.core.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Usage;
import java.util.Objects;
import org.junit.jupiter.api.Test;

abstract class QuotaRules extends MetadataFixture {
  private static final int UNIT = Usage.UNIT_BYTES;

  private long limited(String name, long units, long inodes) throws FsException {
    long directory = directory(TOP, name);
    meta.quotas().set(QuotaId.directory(directory), new Limits(units * UNIT, inodes));
    return directory;
  }

  private Usage used(QuotaId id) throws FsException {
    return Objects.requireNonNull(other.quotas().get(id)).used();
  }

  @Test
  void aDirectoryQuotaLimitsItsWholeSubtree() throws FsException {
    long top = limited("q", 4, 3);
    long inner = directory(top, "inner");
    long file = file(inner, "f");
    write(file, 0, 3 * UNIT);
    refuses(Errno.EDQUOT, () -> write(file, 3 * UNIT, 1));
    refuses(Errno.EDQUOT, () -> meta.contents().requireRoom(file, attr(file), 3 * UNIT + 1));
    refuses(Errno.EDQUOT, () -> file(inner, "g"));
    assertThat(meta.quotas().space(file, true)).isEqualTo(new Quotas.Space(4 * UNIT, 0, 2, 1));
    other.quotas().set(QuotaId.directory(top), new Limits(100 * UNIT, -1));
    file(inner, "g");
    refuses(Errno.EDQUOT, () -> file(inner, "h"));
    meta.quotas().delete(QuotaId.directory(top));
    file(inner, "h");
  }

  @Test
  void aNewQuotaCountsWhatIsThere() throws FsException {
    long top = directory(TOP, "q");
    write(file(directory(top, "d"), "f"), 0, UNIT + 1);
    assertThat(meta.quotas().set(QuotaId.directory(top), new Limits(1, 1)).used())
        .isEqualTo(new Usage(0, 3 * UNIT, 2));
    meta.trees().remove(ROOT, TOP, name("q"), false, _ -> {});
    assertThat(other.quotas().get(QuotaId.directory(top))).isNull();
  }

  @Test
  void aMovedTreeTakesItsChargeAlong() throws FsException {
    long from = limited("from", 0, 0);
    long small = limited("small", 2, 0);
    long large = limited("large", 9, 0);
    write(file(directory(from, "tree"), "f"), 0, 2 * UNIT);
    refuses(Errno.EDQUOT, () -> rename(from, "tree", small, "tree", 0));
    rename(from, "tree", large, "tree", 0);
    write(at("large/tree/f"), 2 * UNIT, 1);
    assertThat(used(QuotaId.directory(from))).isEqualTo(Usage.NONE);
    assertThat(used(QuotaId.directory(large))).isEqualTo(new Usage(0, 4 * UNIT, 2));
  }

  @Test
  void aFullQuotaStillAllowsRenamesWithinIt() throws FsException {
    long top = limited("q", 2, 2);
    long inner = directory(top, "d");
    file(top, "f");
    rename(top, "f", inner, "g", 0);
    assertThat(at("q/d/g")).isPositive();
  }

  @Test
  void usersAndGroupsAreLimitedAndChownMovesTheCharge() throws FsException {
    meta.quotas().set(QuotaId.user(1000), new Limits(0, 1));
    meta.quotas().set(QuotaId.group(200), new Limits(UNIT, 0));
    long file = create(ALICE, TOP, "a", NewNode.file(0644, 0)).inode();
    refuses(Errno.EDQUOT, () -> create(ALICE, TOP, "b", NewNode.file(0644, 0)));
    set(file, new AttrChange().uid(2000).gid(200));
    create(ALICE, TOP, "b", NewNode.file(0644, 0));
    refuses(Errno.EDQUOT, () -> write(file, UNIT, 1));
    meta.quotas().delete(QuotaId.group(200));
    write(file, UNIT, 1);
    assertThat(used(QuotaId.group(200))).isEqualTo(new Usage(0, 2 * UNIT, 1));
  }

  @Test
  void aFullVolumeRefusesGrowthButNotDeletion() throws FsException {
    configure(json -> {
      json.addProperty("Capacity", 2 * UNIT);
      json.addProperty("TrashDays", 1);
    });
    long file = file(TOP, "f");
    write(file, 0, 2 * UNIT);
    refuses(Errno.ENOSPC, () -> write(file, 2 * UNIT, 1));
    refuses(Errno.ENOSPC, () -> file(TOP, "g"));
    write(file, 0, 1);
    unlink(TOP, "f");
    assertThat(meta.quotas().space(TOP, false).freeBytes()).isZero();
  }

  @Test
  void missingDirectoryStatsAreRecountedRatherThanAddedTo() throws FsException {
    long directory = directory(TOP, "d");
    write(file(directory, "a"), 0, 10);
    engine.commit(Commit.of(new Write.Delete(new Key.DirStat(directory))));
    file(directory, "b");
    assertThat(engine.get(new Key.DirStat(directory))).isNull();
    meta.jobs().settle();
    assertThat(engine.get(new Key.DirStat(directory))).isEqualTo(new Usage(10, 2 * UNIT, 2));
  }
}
