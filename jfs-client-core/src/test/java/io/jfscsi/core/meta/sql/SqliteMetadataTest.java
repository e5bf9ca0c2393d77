package io.jfscsi.core.meta.sql;

import io.jfscsi.core.meta.MetadataContract;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class SqliteMetadataTest extends MetadataContract {
  @TempDir Path folder;

  @Override
  protected String newUrl() {
    return "sqlite3://" + folder.resolve("volume.db") + "?_sync=OFF";
  }
}
