package io.jfscsi.core.maintenance;

import io.jfscsi.core.testing.RedisServer;
import java.nio.file.Path;

/** The engines that maintenance is tested on. */
enum Database {
  REDIS;

  String newUrl(Path directory) {
    return RedisServer.shared().newUrl();
  }
}
