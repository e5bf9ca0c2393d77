package io.jfscsi.e2e.client;

import static io.jfscsi.e2e.fixture.Client.JFS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.FlatDump;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Rig;
import java.io.IOException;
import java.nio.file.Path;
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
    Path dump = FlatDump.write(folder, LONG_NAME, FILES);
    String url = MetaEngine.REDIS.newDatabase(rig);

    assertThat(inSmallHeap("load", url, dump).output()).contains(FILES + " inodes");
    assertThat(inSmallHeap("dump", url, folder.resolve("again.json.gz")).run().err())
        .contains((FILES + 1) + " entries");
    assertThat(inSmallHeap("fsck", url).output()).containsPattern("1 +" + FILES + " +0 +0");
    assertThat(inSmallHeap("gc", url).output()).containsPattern("inodes with no name +0");
  }
}
