package io.jfscsi.core.meta.redis;

import io.jfscsi.core.meta.MetadataContract;
import io.jfscsi.core.testing.RedisServer;

class RedisMetadataTest extends MetadataContract {
  @Override
  protected String newUrl() {
    return RedisServer.shared().newUrl();
  }
}
