package io.jfscsi.e2e.client;

import static io.jfscsi.e2e.fixture.Client.JFS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.FlatDump;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The commands stream: a directory whose records would not fit their heap passes through it. */
class LargeDirectoryTest {
  private static final int FILES = 150_000;
  private static final String LONG_NAME = "n".repeat(240);

  @AutoClose final Rig rig = new Rig();

  private static Command inSmallHeap(Object... arguments) {
    return JFS.command(arguments).env("JFS_JAVA_OPTS", "-Xms32m -Xmn8m -Xmx32m");
  }

  @Test
  void loadDumpFsckAndGcNeedLessMemoryThanItsNames() throws IOException {
    Path folder = rig.folder();
    Path dump = FlatDump.write(folder, "large", LONG_NAME, FILES);
    String url = MetaEngine.REDIS.newDatabase(rig);

    assertThat(inSmallHeap("load", url, dump).output()).contains((FILES + 1) + " inodes");
    assertThat(inSmallHeap("dump", url, folder.resolve("again.json.gz")).run().err())
        .contains((FILES + 2) + " entries");
    assertThat(inSmallHeap("fsck", url).output()).containsPattern("2 +" + FILES + " +0 +0");
    assertThat(inSmallHeap("gc", url).output()).containsPattern("inodes with no name +0");
  }

  @Test
  void aSmallMountListsClonesRemovesAndBacksItUp() throws IOException {
    Path store = rig.folder();
    String url = MetaEngine.REDIS.newDatabase(rig);
    JFS.command("load", url, FlatDump.write(store, "large", LONG_NAME, FILES)).output();
    Path path = rig.folder();
    Command command = JFS.command("mount", "--cache-size=0", "--backup-meta=5m", url, path);
    Mount mount = rig.mount(command.env("_JAVA_OPTIONS", "-Xmx64m"), path);
    ProcessHandle server = mount.servingProcess();

    try (Stream<Path> names = Files.list(path.resolve("large"))) {
      assertThat(names.count()).isEqualTo(FILES);
    }
    JFS.command("clone", path.resolve("large"), path.resolve("copy")).output();
    JFS.command("rmr", "--yes", path.resolve("large")).output();

    assertThat(JFS.command("summary", "--strict", "--csv", "--depth=0", path).output())
        .endsWith(",2," + FILES);
    await("a backup")
        .atMost(Duration.ofMinutes(3))
        .until(
            () -> Command.of("find", store, "-name", "dump-*.gz").output(),
            found -> !found.isEmpty());
    assertThat(mount.servingProcess()).isEqualTo(server);
  }
}
