package io.jfscsi.core.meta.sql;

import io.jfscsi.core.meta.MetadataContract;
import io.jfscsi.core.testing.SqlServer;

class PostgresMetadataTest extends MetadataContract {
  @Override
  protected String newUrl() {
    return SqlServer.postgres().newUrl();
  }
}
