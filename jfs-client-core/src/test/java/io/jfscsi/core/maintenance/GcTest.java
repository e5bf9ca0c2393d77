package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Contents;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.StoreCheck;
import io.jfscsi.core.volume.Volume;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GcTest {
  @TempDir Path directory;

  private static Gc.Result gc(Volume volume, boolean delete) throws FsException {
    return Gc.run(volume, delete, Gc.DEFAULT_MIN_AGE, 2, _ -> {});
  }

  @ParameterizedTest
  @EnumSource
  void onlyOldObjectsThatNothingNamesAreDeleted(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory).filled()) {
      long compacted = sample.file("/compacted", "before");
      sample
          .meta
          .contents()
          .replace(
              compacted,
              0,
              sample.meta.contents().chunk(compacted, 0).slices(),
              0,
              List.of(sample.upload(0, "before")));
      long open = sample.file("/open", "unlinked but open");
      sample.meta.contents().retain(open);
      sample.remove("/open", true);
      String leaked = sample.key(sample.upload(0, "leaked"));
      String wrongSize = sample.key("/shared/inherits") + "0";
      sample.volume.store().put(wrongSize, new byte[30]);
      sample.volume.store().put("chunks/notes/5_0_4", new byte[4]);
      sample.age();
      sample.upload(0, "not yet committed");
      Set<String> objects = sample.objects("");
      Map<Object, Object> records = Snapshot.of(sample.engine);

      Gc.Result found = gc(sample.volume, false);
      assertThat(found)
          .isEqualTo(
              new Gc.Result(
                  new Gc.Amount(13, 150_071),
                  new Gc.Amount(1, 6),
                  new Gc.Amount(0, 0),
                  new Gc.Amount(1, 17),
                  new Gc.Amount(1, 4),
                  new Gc.Amount(2, 36),
                  0,
                  0,
                  false));
      assertThat(sample.objects("")).isEqualTo(objects);

      assertThat(gc(sample.volume, true).leaked()).isEqualTo(found.leaked());
      objects.removeAll(Set.of(leaked, wrongSize));
      assertThat(sample.objects("")).isEqualTo(objects);
      assertThat(Snapshot.of(sample.engine)).isEqualTo(records);
    }
  }

  @Test
  void whicheverScanFailsNothingIsDeleted() throws Exception {
    try (Sample sample = Sample.format(Database.REDIS, directory)) {
      sample.file("/dir/live", "data");
      sample.upload(0, "leaked");
      sample.age();
      Set<String> objects = sample.objects("");
      int failures = 0;
      while (true) {
        var countdown = new AtomicInteger(failures);
        try {
          gc(
              Interception.of(
                  sample.volume,
                  _ -> {
                    if (countdown.getAndDecrement() == 0) {
                      throw new FsException(Errno.EIO, "scan failed");
                    }
                  }),
              true);
          assertThat(countdown).as("a failure was swallowed").hasValue(0);
          break;
        } catch (FsException e) {
          assertThat(e).hasMessage("scan failed");
          assertThat(sample.objects("")).isEqualTo(objects);
          failures++;
        }
      }
      assertThat(failures).isGreaterThan(8);
      assertThat(sample.objects("chunks/")).containsExactly(sample.key("/dir/live"));
    }
  }

  @Test
  void aDatabaseThatIsEmptiedUnderTheScanDoesNotMakeEverythingALeak() throws Exception {
    try (Sample sample = Sample.format(Database.REDIS, directory)) {
      sample.file("/live", "data");
      sample.age();
      Volume flushed =
          Interception.of(
              sample.volume,
              group -> {
                if (group instanceof Group.AllChunks) {
                  sample.engine.destroy();
                }
              });
      assertThatThrownBy(() -> gc(flushed, true)).hasMessageContaining("during the scan");
      assertThat(sample.objects("chunks/")).hasSize(1);
    }
  }

  @Test
  void anOldUploadThatIsCommittedDuringTheScanStays() throws Exception {
    try (Sample sample = Sample.format(Database.REDIS, directory)) {
      long inode = sample.file("/late", "");
      var pending = new ArrayDeque<>(List.of(sample.upload(0, "slow writer")));
      sample.age();
      Volume busy =
          Interception.of(
              sample.volume,
              group -> {
                if (group instanceof Group.AllDelayedSlices && !pending.isEmpty()) {
                  sample
                      .meta
                      .contents()
                      .commit(
                          Caller.ROOT,
                          inode,
                          List.of(new Contents.Placed(0, pending.pop())),
                          Time.now());
                }
              });
      assertThat(gc(busy, true).leaked().count()).isZero();
      assertThat(sample.read("/late")).isEqualTo("slow writer");
    }
  }

  @ParameterizedTest
  @EnumSource
  void oldFilesThatMoveDuringTheSearchForOrphansSurvive(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory)) {
      sample.file("/a/moved", "one");
      sample.file("/a/tree/inner", "two");
      sample.age();
      var once = new AtomicBoolean();
      // The directory that they move to is newer than the scan of inodes, so its entries are never
      // read.
      Volume busy =
          Interception.of(
              sample.volume,
              group -> {
                if (group.equals(new Group.Entries(Inodes.TRASH)) && !once.getAndSet(true)) {
                  sample.rename("/a/moved", "/new/moved");
                  sample.rename("/a/tree", "/new/tree");
                }
              });
      assertThat(gc(busy, true).orphanInodes()).isZero();
      assertThat(once).isTrue();
      assertThat(sample.read("/new/moved") + sample.read("/new/tree/inner")).isEqualTo("onetwo");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aDirectoryThatLostItsNameGoesToTheTrashWhole(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory)) {
      sample.file("/tree/sub/file", "wanted");
      long tree = sample.inode("/tree");
      sample.age();
      sample.damage(new Write.Delete(new Key.Edge(Inodes.ROOT, Bytes.of("tree"))));
      assertThat(gc(sample.volume, true).orphanInodes()).isEqualTo(1);
      Bytes hour =
          sample.engine.members(new Group.Entries(Inodes.TRASH)).keySet().iterator().next().name();
      TrashRestore.run(sample.engine, sample.meta, List.of(hour.toString()), true, 1, _ -> {});
      assertThat(sample.read("/orphan-" + tree + "/sub/file")).isEqualTo("wanted");
    }
  }

  @ParameterizedTest
  @EnumSource
  void orphanRecordsGoWithTheirObjectsButSharedSlicesStay(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory, "--trash-days=0")) {
      sample.file("/nameless", "shared");
      sample.copy("/nameless", "/clone");
      sample.file("/tree/sub/file", "below an orphan");
      long gone = sample.file("/gone", "chunk without an inode");
      sample.file("/headless/file", "its directory lost only its attr");
      sample.age();
      String kept = sample.key("/headless/file");
      sample.damage(
          new Write.Delete(new Key.Inode(sample.inode("/headless"))),
          new Write.Delete(new Key.Inode(gone)));
      for (String name : List.of("nameless", "tree", "gone")) {
        sample.damage(new Write.Delete(new Key.Edge(Inodes.ROOT, Bytes.of(name))));
      }

      assertThat(gc(sample.volume, true))
          .extracting(Gc.Result::orphanInodes, Gc.Result::orphanChunks)
          .containsExactly(2L, 1L);
      assertThat(sample.objects("chunks/")).containsExactlyInAnyOrder(sample.key("/clone"), kept);
      assertThat(gc(sample.volume, false))
          .extracting(Gc.Result::orphanInodes, Gc.Result::orphanChunks)
          .containsExactly(0L, 0L);
    }
  }

  @ParameterizedTest
  @EnumSource
  void expiredTrashGivesItsSpaceBackWithNothingMounted(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory)) {
      sample.file("/pvc/data", "expired");
      sample.remove("/pvc", false);
      gc(sample.volume, true);
      assertThat(sample.objects("chunks/")).hasSize(1);
      int day = 1;
      for (Map.Entry<Key.Edge, Entry> hour :
          sample.engine.members(new Group.Entries(Inodes.TRASH)).entrySet()) {
        sample.damage(
            new Write.Delete(hour.getKey()),
            new Write.Put<>(
                new Key.Edge(Inodes.TRASH, Bytes.of("2020-01-0" + day++ + "-00")),
                hour.getValue()));
      }
      gc(sample.volume, true);
      assertThat(sample.objects("chunks/")).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource
  void compactionLeavesOneSliceAndGcFreesTheOthers(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory, "--trash-days=0")) {
      sample.write(sample.file("/pieces", "hello, world"), 0, 7, "there");
      sample.file("/whole", "as it is");
      assertThat(Gc.compact(sample.volume, 2, _ -> {})).isEqualTo(1);
      gc(sample.volume, true);
      assertThat(sample.objects("chunks/")).hasSize(2);
      assertThat(sample.read("/pieces")).isEqualTo("hello, there");
    }
  }

  @Test
  void anotherVolumesObjectsAreNeitherCollectedNorDestroyed() throws Exception {
    try (Sample sample = Sample.format(Database.REDIS, directory)) {
      sample.upload(0, "theirs");
      sample.volume.store().put(StoreCheck.MARKER, "another-uuid".getBytes(UTF_8));
      sample.age();
      assertThatThrownBy(() -> gc(sample.volume, true))
          .hasMessageContaining("are not those of volume sample");
      assertThatThrownBy(() ->
              new Destruction(sample.engine, sample.volume.setting().uuid(), true)
                  .run(StoreOptions.defaults(), _ -> {}))
          .hasMessageContaining("are not those of");
      assertThat(sample.objects("")).hasSize(2);
    }
  }
}
