package io.jfscsi.mount.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class FstabTest {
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
