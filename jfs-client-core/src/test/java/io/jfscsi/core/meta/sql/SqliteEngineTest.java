package io.jfscsi.core.meta.sql;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineContract;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class SqliteEngineTest extends EngineContract {
  @TempDir Path folder;

  @Override
  protected Engine emptyEngine() throws FsException {
    return Engines.open("sqlite3://" + folder.resolve("volume.db"), EngineOptions.DEFAULTS);
  }
}
