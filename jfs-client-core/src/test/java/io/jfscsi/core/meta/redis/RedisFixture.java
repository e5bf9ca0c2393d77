package io.jfscsi.core.meta.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.AtimeMode;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.MetadataFixture;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import redis.clients.jedis.Jedis;

/** A volume on a server of the test's own, and clients that reach it through a proxy. */
abstract class RedisFixture extends MetadataFixture {
  static final NewNode FILE = NewNode.file(0644, 0);

  /** Without reports, these clients would answer from their caches for an hour. */
  static final MetaOptions PATIENT =
      new MetaOptions(
          "",
          false,
          false,
          Duration.ZERO,
          Duration.ofHours(1),
          true,
          AtimeMode.NOATIME,
          ".trash",
          "",
          0,
          1);

  final RedisServer server = RedisServer.durable();
  final FaultProxy proxy = new FaultProxy(server.port());

  @Override
  protected String url() {
    return server.newUrl();
  }

  String proxiedUrl() {
    return url.replace(":" + server.port(), ":" + proxy.port());
  }

  Metadata proxied(MetaOptions options) throws FsException {
    return client(connect(proxiedUrl()), options);
  }

  @AfterEach
  @Override
  protected void audit() throws FsException {
    try (server;
        proxy) {
      proxy.resume();
      super.audit();
    }
  }

  static void eventually(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofMinutes(1)).until(condition);
  }

  static void awaitFollowing(Metadata client) {
    eventually(client::followsChanges);
  }

  Metadata watchingClient() throws FsException {
    Metadata client = proxied(PATIENT);
    awaitFollowing(client);
    client.attributes().fetch(TOP);
    return client;
  }

  void admin(String... command) {
    try (Jedis redis = server.connect(url)) {
      redis.sendCommand(
          () -> command[0].getBytes(UTF_8), Arrays.copyOfRange(command, 1, command.length));
    }
  }
}
