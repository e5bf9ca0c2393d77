package io.jfscsi.core.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.volume.Volume;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FsckTest {
  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void namesEveryFileThatLacksAnObject(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory).filled()) {
      sample.write(sample.file("/rewritten", "old"), 0, 0, "new");
      sample.volume.store().delete(sample.key("/rewritten"));
      assertThat(sample.fsck(Fsck.Options.DEFAULTS)).isEmpty();

      String shared = sample.key("/clone/日本語 😀");
      sample.volume.store().delete(shared);
      String cut =
          sample.key(sample.meta.contents().chunk(sample.inode("/long"), 700).slices().getFirst());
      sample.volume.store().put(cut, new byte[1]);
      sample.damage(
          new Write.Delete(new Key.Symlink(sample.inode("/docs/link"))),
          new Write.Delete(new Key.Inode(sample.inode("/empty"))));

      assertThat(sample.fsck(Fsck.Options.DEFAULTS))
          .extracting(Fsck.Problem::path, Fsck.Problem::what)
          .containsExactlyInAnyOrder(
              tuple("/clone/日本語 😀", "object " + shared + " is missing"),
              tuple("/docs/sub/日本語 😀", "object " + shared + " is missing"),
              tuple("/long", "object " + cut + " has 1 bytes"),
              tuple("/docs/link", "its target is lost"),
              tuple("/empty", "its inode is lost"));
      assertThat(sample.fsck(new Fsck.Options("clone/", true, false, false, 0)))
          .extracting(Fsck.Problem::path)
          .containsExactly("/clone/日本語 😀");
      assertThat(sample.fsck(new Fsck.Options("/clone", false, false, false, 0))).isEmpty();

      sample.damage(new Write.Delete(new Key.Inode(sample.file("/broken/file", ""))));
      for (String path : List.of("/clone", "/docs", "/long", "/empty", "/broken")) {
        sample.remove(path, true);
      }
      assertThat(sample.fsck(Fsck.Options.DEFAULTS)).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource
  void repairsDirectoriesOnlyWhenAsked(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory)) {
      sample.file("/lost/sub/file", "data");
      long lost = sample.inode("/lost");
      long sub = sample.inode("/lost/sub");
      sample.damage(
          new Write.Put<>(
              new Key.Inode(sub), sample.meta.attributes().fetch(sub).edit().nlink(9).build()),
          new Write.Delete(new Key.Inode(lost)),
          new Write.Put<>(new Key.DirStat(sub), new Usage(1, 1, 1)));

      assertThat(sample.fsck(Fsck.Options.DEFAULTS))
          .containsExactly(
              new Fsck.Problem("/lost/sub", sub, "its link count is 9, not 2", false),
              new Fsck.Problem("/lost", lost, "its inode is lost", false));
      assertThat(sample.fsck(new Fsck.Options("/lost", true, true, true, 0750)))
          .hasSize(3)
          .allMatch(Fsck.Problem::repaired);

      assertThat(sample.fsck(Fsck.Options.DEFAULTS)).isEmpty();
      assertThat(sample.meta.attributes().fetch(lost))
          .extracting(Attr::mode, Attr::nlink, Attr::parent)
          .containsExactly(0750, 3, Inodes.ROOT);
      assertThat(sample.engine.get(new Key.DirStat(sub))).isEqualTo(new Usage(4, 4096, 1));
      assertThat(sample.read("/lost/sub/file")).isEqualTo("data");
    }
  }

  @Test
  void whatClientsChangeMeanwhileIsNoDamage() throws Exception {
    try (Sample sample = Sample.format(Database.REDIS, directory)) {
      var entries = new Group.Entries(sample.mkdirs("/busy"));
      var once = new AtomicBoolean();
      Volume busy =
          Interception.of(
              sample.volume,
              group -> {
                if (group.equals(entries) && !once.getAndSet(true)) {
                  sample.file("/busy/new/file", "newer than the listing");
                }
              });
      assertThat(Fsck.run(busy, Fsck.Options.DEFAULTS, _ -> {}, _ -> {}))
          .isEqualTo(new Fsck.Result(4, 1, 1, 0, 0));
    }
  }
}
