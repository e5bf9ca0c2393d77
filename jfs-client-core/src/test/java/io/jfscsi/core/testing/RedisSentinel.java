package io.jfscsi.core.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.UUID;
import redis.clients.jedis.Jedis;

/** A real primary, its replica and one Sentinel. */
public final class RedisSentinel implements AutoCloseable {
  private static final String NAME = "mymaster";

  private final RedisServer first = RedisServer.start("repl-diskless-sync-delay 0");
  private final RedisServer second = RedisServer.start("replicaof 127.0.0.1 " + first.port());
  private final RedisServer sentinel;

  public RedisSentinel() {
    // Sentinel learns of replicas at its start, and then only every ten seconds.
    awaitReplica();
    sentinel =
        RedisServer.start(
            "sentinel monitor %s 127.0.0.1 %d 1".formatted(NAME, first.port()),
            "sentinel down-after-milliseconds " + NAME + " 60000");
  }

  public String url(int database) {
    return "redis://%s,127.0.0.1:%d/%d".formatted(NAME, sentinel.port(), database);
  }

  /** The primary until {@link #failOver}. */
  public RedisServer first() {
    return first;
  }

  /** Waits until the replica has all that the primary has now. */
  public void awaitReplica() {
    String marker = UUID.randomUUID().toString();
    try (Jedis primary = first.connect();
        Jedis replica = second.connect()) {
      primary.set("marker", marker);
      await()
          .pollInterval(Duration.ofMillis(20))
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptions()
          .until(() -> marker.equals(replica.get("marker")));
    }
  }

  /** Leaves the replica behind: it gets no further write. */
  public void stopReplicating() {
    try (Jedis replica = second.connect();
        Jedis primary = first.connect()) {
      replica.configSet("masterauth", "wrong");
      primary.sendCommand(redis.clients.jedis.Protocol.Command.CLIENT, "KILL", "TYPE", "replica");
    }
  }

  /** Has Sentinel promote the replica, and waits until it names it as the primary. */
  public void failOver() {
    try (Jedis redis = sentinel.connect()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptions()
          .until(() -> redis.sentinelFailover(NAME).equals("OK"));
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() ->
              redis.sentinelGetMasterAddrByName(NAME).contains(String.valueOf(second.port())));
    }
  }

  @Override
  public void close() {
    sentinel.close();
    second.close();
    first.close();
  }
}
