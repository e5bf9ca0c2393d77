package io.jfscsi.mount.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FstabTest {
  @Test
  void aPasswordGoesOnlyIntoATableThatOthersCannotRead(@TempDir Path folder) throws Exception {
    Path table = Files.createFile(folder.resolve("fstab"));
    Files.setPosixFilePermissions(table, PosixFilePermissions.fromString("rw-r--r--"));
    Fstab.requirePrivate(table, "redis://redis/1");
    assertThatThrownBy(() -> Fstab.requirePrivate(table, "redis://:hunter2@redis/1"))
        .hasMessageContaining("chmod o-r")
        .hasMessageNotContaining("hunter2");

    Files.setPosixFilePermissions(table, PosixFilePermissions.fromString("rw-r-----"));
    Fstab.requirePrivate(table, "redis://:hunter2@redis/1");
  }

  @Test
  void anEntryReplacesOnlyOurOwnAtThatPointAndKeepsItsTextWhole() {
    List<String> before =
        List.of(
            "# /mnt/a\\040b jfs ",
            "/dev/sda1 / ext4 defaults 0 1",
            "redis://old/1 /mnt/a\\040b jfs _netdev 0 0");

    List<String> after =
        Fstab.withEntry(
            before,
            "redis://new/1",
            Path.of("/mnt/a b"),
            List.of("--writeback=true", "--subdir=x\ny", "-o=ro"));

    assertThat(after)
        .containsExactly(
            before.get(0),
            before.get(1),
            "redis://new/1 /mnt/a\\040b jfs _netdev,nofail,writeback,subdir=x\\012y,ro 0 0");
  }
}
