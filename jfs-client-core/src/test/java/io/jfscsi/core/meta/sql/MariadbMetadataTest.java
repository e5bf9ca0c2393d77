package io.jfscsi.core.meta.sql;

import io.jfscsi.core.meta.MetadataContract;
import io.jfscsi.core.testing.SqlServer;

class MariadbMetadataTest extends MetadataContract {
  @Override
  protected String newUrl() {
    return SqlServer.mariadb().newUrl();
  }
}
