package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import redis.clients.jedis.Jedis;

/** The watching mount has timeouts of an hour, so only Redis's reports can show it a change. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ChangeReportsTest {
  @AutoClose final Rig rig = new Rig();
  private final TestVolume volume = rig.format("--trash-days=0");
  private final Mount changing = volume.mount();
  private final Mount watching =
      volume.mount(
          "--attr-cache=1h",
          "--entry-cache=1h",
          "--dir-entry-cache=1h",
          "--negative-entry-cache=1h");

  @BeforeAll
  void awaitReports() {
    for (Mount mount : List.of(changing, watching)) {
      eventually(
          () -> Files.readString(mount.resolve(".stats")).contains("meta_following_changes 1"));
    }
  }

  private static void eventually(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofMinutes(1)).until(condition);
  }

  @Test
  void eachKindOfChangeReachesTheKernel() throws IOException {
    Path seen = watching.resolve("file");
    assertThat(Files.exists(seen)).isFalse();
    Path file = Files.createFile(changing.resolve("file"));
    eventually(() -> Files.exists(seen));
    Files.writeString(file, "grown");
    eventually(() -> Files.size(seen) == 5);
    Files.setPosixFilePermissions(file, Set.of());
    eventually(() -> Files.getPosixFilePermissions(seen).isEmpty());
    Path moved = Files.move(file, changing.resolve("moved"));
    eventually(() -> Files.notExists(seen) && Files.exists(watching.resolve("moved")));
    Files.delete(moved);
    eventually(() -> Files.notExists(watching.resolve("moved")));
  }

  @Test
  void aMountWithDefaultTimeoutsReadsAnUnchangedTreeOnce() throws IOException {
    Path file = Files.createDirectories(changing.resolve("a/b")).resolve("c");
    Files.createFile(file);
    try (var redis = new Jedis(URI.create(volume.metaUrl()))) {
      // Longer than the timeouts. A stall of the machine or a heartbeat only restarts the count.
      var reads = new AtomicLong(-1);
      await()
          .during(Duration.ofSeconds(2))
          .atMost(Duration.ofMinutes(1))
          .until(() -> {
            assertThat(file).isEmptyFile();
            long now = keyReads(redis);
            return reads.getAndSet(now) == now;
          });
    }
  }

  private static long keyReads(Jedis redis) {
    return Pattern.compile("keyspace_(?:hits|misses):(\\d+)")
        .matcher(redis.info("stats"))
        .results()
        .mapToLong(match -> Long.parseLong(match.group(1)))
        .sum();
  }
}
