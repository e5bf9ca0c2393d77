package io.jfscsi.core.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.volume.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ChangelogTailTest {
  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void givesEachLineOnceFromTheLatestOrAGivenVersion(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory)) {
      assertThatThrownBy(() -> new ChangelogTail(sample.engine, 0))
          .hasMessageContaining("--changelog");
      Settings.update(
          sample.engine, setting -> setting.with(json -> json.addProperty("ChangeLog", true)));
      sample.meta.jobs().runDue();
      sample.mkdirs("/before");
      var tail = new ChangelogTail(sample.engine, 0);
      sample.mkdirs("/first/second");
      var versions = new ArrayList<Long>();
      var lines = new ArrayList<String>();
      for (int poll = 0; poll < 2; poll++) {
        tail.poll((version, line) -> {
          versions.add(version);
          lines.add(line);
        });
      }
      assertThat(lines).hasSize(2).first().asString().contains("|CREATE(1,first,");

      var resumed = new ArrayList<String>();
      new ChangelogTail(sample.engine, versions.getFirst()).poll((_, line) -> resumed.add(line));
      assertThat(resumed).containsExactly(lines.getLast());
    }
  }
}
