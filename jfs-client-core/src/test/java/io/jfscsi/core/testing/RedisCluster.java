package io.jfscsi.core.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/** A real Redis Cluster of two primaries, each with half of the slots. */
public final class RedisCluster implements AutoCloseable {
  private static final int SLOTS = 16384;

  private final int firstBusPort = ServerProcess.freePort();
  private final List<RedisServer> nodes =
      List.of(node(firstBusPort), node(ServerProcess.freePort()));
  private final AtomicInteger volumes = new AtomicInteger();

  public RedisCluster() {
    try (Jedis first = nodes.getFirst().connect();
        Jedis second = nodes.getLast().connect()) {
      first.clusterAddSlotsRange(0, SLOTS / 2 - 1);
      second.clusterAddSlotsRange(SLOTS / 2, SLOTS - 1);
      second.sendCommand(
          Protocol.Command.CLUSTER,
          "MEET",
          "127.0.0.1",
          String.valueOf(nodes.getFirst().port()),
          String.valueOf(firstBusPort));
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() ->
              Stream.of(first, second)
                  .allMatch(node -> node.clusterInfo().contains("cluster_state:ok")));
    }
  }

  private static RedisServer node(int busPort) {
    return RedisServer.start("cluster-enabled yes", "cluster-port " + busPort, "databases 1");
  }

  /** Moves the slot of a key to the other node, and returns the keys that went with it. */
  public List<String> moveSlotOf(String key) {
    try (Jedis first = nodes.getFirst().connect();
        Jedis second = nodes.getLast().connect()) {
      int slot = (int) first.clusterKeySlot(key);
      boolean up = slot < SLOTS / 2;
      Jedis from = up ? first : second;
      Jedis to = up ? second : first;
      String owner = to.clusterMyId();
      to.clusterSetSlotImporting(slot, from.clusterMyId());
      from.clusterSetSlotMigrating(slot, owner);
      List<String> keys = from.clusterGetKeysInSlot(slot, 100_000);
      from.migrate(
          "127.0.0.1",
          (up ? nodes.getLast() : nodes.getFirst()).port(),
          60_000,
          new redis.clients.jedis.params.MigrateParams(),
          keys.toArray(String[]::new));
      to.clusterSetSlotNode(slot, owner);
      from.clusterSetSlotNode(slot, owner);
      return keys;
    }
  }

  /** The URL of a key prefix that nobody has used yet. */
  public String newUrl() {
    return "redis://127.0.0.1:%d,127.0.0.1:%d/%d"
        .formatted(nodes.getFirst().port(), nodes.getLast().port(), volumes.incrementAndGet());
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }
}
