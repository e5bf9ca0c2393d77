package io.jfscsi.core.meta.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqliteFileTest {
  @TempDir Path folder;

  private static Engine open(Path file) throws FsException {
    return Engines.open("sqlite3://" + file, EngineOptions.DEFAULTS);
  }

  @Test
  void aMistypedPathHoldsNoVolumeAndLeavesNoFile() throws FsException {
    try (Engine engine = open(folder.resolve("typo.db"))) {
      assertThatThrownBy(() -> Metadata.loadSetting(engine))
          .isInstanceOfSatisfying(
              FsException.class, e -> assertThat(e.errno()).isEqualTo(Errno.ENOENT));
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aNewFileHasItsNameAsTypedAndIsPrivate() throws Exception {
    Path file = folder.resolve("my files #1 100%41.db");
    try (Engine engine = open(file)) {
      engine.prepare();
    }
    assertThat(file).isNotEmptyFile();
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
  }

  @Test
  void aFileOfAnotherKindIsLeftAlone() throws IOException {
    Path file = Files.writeString(folder.resolve("notes.txt"), "text ".repeat(200));
    assertThatThrownBy(() -> open(file))
        .isInstanceOf(FsException.class)
        .hasMessageContaining("not a database");
    assertThat(file).hasContent("text ".repeat(200));
  }

  @Test
  void aMissingDirectoryIsNamed() throws FsException {
    try (Engine engine = open(folder.resolve("absent/volume.db"))) {
      assertThatThrownBy(engine::prepare).hasMessageContaining("its directory does not exist");
    }
  }
}
