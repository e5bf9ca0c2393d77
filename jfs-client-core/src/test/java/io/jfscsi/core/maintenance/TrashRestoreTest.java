package io.jfscsi.core.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.Quota;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TrashRestoreTest {
  @TempDir Path directory;

  private static TrashRestore.Result restore(Sample sample, boolean putBack) throws FsException {
    List<String> hours =
        sample.engine.members(new Group.Entries(Inodes.TRASH)).keySet().stream()
            .map(edge -> "/jfs/.trash/" + edge.name() + "/")
            .toList();
    return TrashRestore.run(sample.engine, sample.meta, hours, putBack, 4, _ -> {});
  }

  @ParameterizedTest
  @EnumSource
  void aTreeIsRebuiltAndThenPutBackWithItsQuotaUsage(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory)) {
      QuotaId quota = QuotaId.directory(sample.mkdirs("/home"));
      sample.meta.quotas().set(quota, new Limits(1 << 20, 100));
      sample.file("/home/tree/a-1/2-b", "deep");
      sample
          .meta
          .namespace()
          .create(Caller.ROOT, sample.inode("/home/tree"), Sample.ODD_NAME, NewNode.file(0644, 0));
      Quota before = sample.meta.quotas().get(quota);
      sample.remove("/home/tree", false);

      assertThat(restore(sample, false)).isEqualTo(new TrashRestore.Result(3, 0, 1, 0));
      assertThat(sample.meta.trees().find(Caller.ROOT, "/home/tree")).isNull();
      assertThat(restore(sample, true)).isEqualTo(new TrashRestore.Result(0, 1, 0, 0));

      assertThat(sample.read("/home/tree/a-1/2-b")).isEqualTo("deep");
      assertThat(
              sample
                  .meta
                  .namespace()
                  .find(Caller.ROOT, sample.inode("/home/tree"), Sample.ODD_NAME))
          .isNotNull();
      assertThat(sample.meta.quotas().get(quota)).isEqualTo(before);
      assertThat(sample.fsck(Fsck.Options.DEFAULTS)).isEmpty();
    }
  }

  @Test
  void aTakenNameOrALostDirectoryLeavesTheEntryInTheTrash() throws Exception {
    try (Sample sample = Sample.format(Database.REDIS, directory)) {
      sample.file("/name", "old");
      sample.remove("/name", false);
      sample.file("/name", "new");
      sample.file("/dir/file", "homeless");
      sample.remove("/dir/file", false);
      sample.remove("/dir", true);

      assertThat(restore(sample, true)).isEqualTo(new TrashRestore.Result(0, 0, 0, 2));
      assertThat(sample.read("/name")).isEqualTo("new");
      assertThat(restore(sample, false).waiting()).isEqualTo(2);
      assertThatThrownBy(() ->
              TrashRestore.run(sample.engine, sample.meta, List.of("yesterday"), true, 1, _ -> {}))
          .hasMessageContaining("no hour 'yesterday'; it has 20");
    }
  }
}
