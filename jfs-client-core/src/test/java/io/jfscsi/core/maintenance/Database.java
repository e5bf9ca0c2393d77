package io.jfscsi.core.maintenance;

import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.testing.SqlServer;
import java.nio.file.Path;
import java.util.UUID;

/** The engines that maintenance is tested on. */
enum Database {
  REDIS,
  SQLITE,
  POSTGRES,
  MARIADB;

  String newUrl(Path directory) {
    return switch (this) {
      case REDIS -> RedisServer.shared().newUrl();
      case SQLITE -> "sqlite3://" + directory.resolve(UUID.randomUUID() + ".db") + "?_sync=OFF";
      case POSTGRES -> SqlServer.postgres().newUrl();
      case MARIADB -> SqlServer.mariadb().newUrl();
    };
  }
}
