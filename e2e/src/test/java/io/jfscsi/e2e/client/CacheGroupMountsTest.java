package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.testing.Samples;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class CacheGroupMountsTest {
  private static String warmup(Mount mount, Object... flags) {
    return Client.JFS.command("warmup", flags, mount.path()).output();
  }

  @Test
  void fourMountsFetchAFileOnceAndAFifthReadsItWithTheStoreStopped() throws Exception {
    try (var group = new CacheGroupRig(64)) {
      List<Mount> four = Stream.generate(group::member).limit(4).toList();

      Samples.inParallel(4, n -> group.assertReads(four.get(n)));

      assertThat(CacheGroupRig.fetchedBytes(four))
          .isBetween(group.sizeBytes, group.sizeBytes * 11 / 10);
      group.store.refuse();
      group.assertReads(group.member());
    }
  }

  @Test
  void warmupFillsChecksAndEmptiesCacheServers() throws Exception {
    try (var group = new CacheGroupRig(32, "--compress=lz4")) {
      group.cacheServer();
      Process leaver = group.cacheServer();
      Mount guest = group.member("--no-sharing", "--cache-size=0");

      warmup(guest);

      assertThat(warmup(guest, "--check")).contains("(100");
      group.store.refuse();
      group.assertReads(guest);
      warmup(guest, "--evict");
      assertThat(warmup(guest, "--check")).contains("(0");
      leaver.destroy();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> CacheGroupRig.metric(guest, "remotecache_members") == 1);
      assertThat(CacheGroupRig.metric(guest, "remotecache_errors")).isZero();
    }
  }

  @Test
  void membersThatAreKilledFrozenAndAddedCauseNoError() throws Exception {
    try (var group = new CacheGroupRig(32, "--block-size=256K")) {
      Process killed = group.cacheServer();
      Process frozen = group.cacheServer();
      Mount reader = group.member("--group-timeout=500ms", "--max-readahead=1M");
      var crc = new CRC32C();

      try (InputStream in = Files.newInputStream(reader.resolve(CacheGroupRig.FILE))) {
        crc.update(in.readNBytes(4 << 20));
        Command.kill(killed.toHandle());
        crc.update(in.readNBytes(8 << 20));
        Command.of("sh", "-c", "kill -STOP $0", frozen.pid()).output();
        crc.update(in.readNBytes(8 << 20));
        group.cacheServer();
        crc.update(in.readAllBytes());
      }

      assertThat(crc.getValue()).isEqualTo(group.checksum);
      assertThat(CacheGroupRig.metric(reader, "remotecache_fallbacks")).isPositive();
    }
  }
}
