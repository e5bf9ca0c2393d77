package io.jfscsi.core.meta.sql;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineContract;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.testing.SqlServer;

class MariadbEngineTest extends EngineContract {
  @Override
  protected Engine emptyEngine() throws FsException {
    return Engines.open(SqlServer.mariadb().newUrl(), EngineOptions.DEFAULTS);
  }
}
