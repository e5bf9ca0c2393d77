package io.jfscsi.e2e.client;

import static io.jfscsi.e2e.fixture.Client.JFS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Rig;
import java.io.IOException;
import java.nio.file.Files;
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
    Path dump = writeDump(folder);
    String url = MetaEngine.REDIS.newDatabase(rig);

    assertThat(inSmallHeap("load", url, dump).output()).contains(FILES + " inodes");
    assertThat(inSmallHeap("dump", url, folder.resolve("again.json.gz")).run().err())
        .contains((FILES + 1) + " entries");
    assertThat(inSmallHeap("fsck", url).output()).containsPattern("1 +" + FILES + " +0 +0");
    assertThat(inSmallHeap("gc", url).output()).containsPattern("inodes with no name +0");
  }

  private static Path writeDump(Path folder) throws IOException {
    Path dump = folder.resolve("dump.json");
    try (var out = Files.newBufferedWriter(dump)) {
      out.write(
          """
          {"Setting": {"Name": "demo", "UUID": "1", "Storage": "file", "Bucket": "%s/", "BlockSize": 4096},
           "Counters": {},
           "FSTree": {"attr": {"inode": 1, "type": "directory", "mode": 511}, "entries": {
          """
              .formatted(folder));
      for (int i = 0; i < FILES; i++) {
        out.write(i == 0 ? "\"" : ",\n\"");
        out.write(
            LONG_NAME
                + i
                + "\": {\"attr\": {\"type\": \"regular\", \"mode\": 420, \"inode\": "
                + (i + 2)
                + "}}");
      }
      out.write("}}}");
    }
    return dump;
  }
}
