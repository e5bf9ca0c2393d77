package io.jfscsi.e2e.client;

import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.SortedMap;

/**
 * A small tree with one of everything that a volume stores. The recorded volumes hold it, so record
 * them again after changing it.
 */
final class SampleTree {
  private static final String SCRIPT =
      """
      umask 022
      mkdir -p sample/deep/er sample/empty-folder && cd sample
      : >empty
      echo hello >'naïve name ☃'
      seq 40000 >deep/er/blocks
      seq 30000 >overwritten
      echo patch | dd of=overwritten bs=6 oflag=seek_bytes seek=65533 conv=notrunc status=none
      truncate -s 100000 overwritten && truncate -s 120000 overwritten
      echo across-two-chunks | dd of=sparse bs=64 oflag=seek_bytes seek=67108860 status=none
      for line in 1 2 3; do echo "$line" >>appended; done
      ln appended deep/hard-link
      ln -s deep/er/blocks symlink
      mkfifo fifo && mknod device c 1 3
      setfattr -n user.colour -v blue appended deep
      echo gone >deleted && rm deleted
      echo moved >before && mv before deep/after
      chown 1000:2000 deep/after && chmod 4750 deep/after && chmod 1777 empty-folder
      """;

  private SampleTree() {}

  static void writeBelow(Path root) {
    Command.of("sh", "-e").input(SCRIPT).in(root).output();
  }

  static SortedMap<String, String> foundBelow(Path root) throws IOException {
    return Trees.describe(root.resolve("sample"));
  }

  /** What the same commands make on a local disk. */
  static SortedMap<String, String> expected(Rig rig) throws IOException {
    Path local = rig.folder();
    writeBelow(local);
    return foundBelow(local);
  }
}
