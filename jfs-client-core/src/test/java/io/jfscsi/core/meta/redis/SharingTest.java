package io.jfscsi.core.meta.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.meta.Jobs;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** A client that commits as JuiceFS does: watch, two reads, then a transaction, up to 50 times. */
class SharingTest extends RedisFixture {
  private boolean commitsInTheRoot(Jedis redis, Random random) {
    for (int attempt = 1; attempt <= 50; attempt++) {
      redis.watch("i1", "d1");
      redis.get("i1");
      redis.hget("d1", "name");
      try (var transaction = redis.multi()) {
        transaction.incr("foreignCommits");
        if (transaction.exec() != null) {
          return true;
        }
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(random.nextInt(attempt * attempt)));
    }
    return false;
  }

  @Test
  void aLongBurstLeavesGapsForAJuiceFsClient() throws Exception {
    long session = engine.takeIds(Counter.SESSION, 1);
    engine.commit(
        Commit.of(
            new Write.Put<>(new Key.SessionExpiry(session), Long.MAX_VALUE >> 20),
            new Write.Put<>(new Key.SessionInfo(session), "{\"Version\":\"1.4.1\"}")));
    proxy.delay(Duration.ofMillis(2));
    var done = new AtomicBoolean();
    Function<String, Jobs.Job> burst =
        name ->
            () -> {
              while (!done.get()) {
                file(TOP, name);
                unlink(TOP, name);
              }
            };
    together(
        List.of(
            burst.apply("a"),
            burst.apply("b"),
            () -> {
              try (Jedis redis = server.connect(proxy.port())) {
                redis.select(1);
                var random = new Random(5);
                for (int commit = 0; commit < 10; commit++) {
                  assertThat(commitsInTheRoot(redis, random)).isTrue();
                }
              } finally {
                done.set(true);
              }
            }));
  }
}
