package io.jfscsi.core.meta.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.testing.RedisServer;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class RedisDestroyTest {
  @Test
  void theSettingGoesLast() throws Exception {
    try (RedisServer server = RedisServer.durable()) {
      String url = server.newUrl();
      try (Jedis redis = server.connect(url);
          Engine engine = Engines.open(url, EngineOptions.DEFAULTS)) {
        redis.mset("setting", "{}", "i1", "", "i2", "");
        redis.aclSetUser("default", "resetkeys", "%R~*", "~i*");
        assertThatThrownBy(engine::destroy).isInstanceOf(FsException.class);
        assertThat(redis.keys("*")).containsExactly("setting");
        redis.aclSetUser("default", "allkeys");
        engine.destroy();
        assertThat(engine.isEmpty()).isTrue();
      }
    }
  }
}
