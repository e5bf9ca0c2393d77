package io.jfscsi.mount.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.handover.ClientSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PreparationTest {
  @Test
  void aMountPodRefusesSqliteBeforeMakingItsFile(@TempDir Path folder) {
    var settings =
        new ClientSettings(
            "sqlite3://" + folder.resolve("meta.db"), "demo", Map.of(), List.of(), Map.of(), 0);

    assertThatThrownBy(() -> Preparation.connect(settings, new MemoryPlan(1 << 30), false))
        .hasMessageContaining("SQLite lives on one machine");
    assertThat(folder).isEmptyDirectory();
  }
}
