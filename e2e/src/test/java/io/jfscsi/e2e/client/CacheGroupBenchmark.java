package io.jfscsi.e2e.client;

import io.jfscsi.core.testing.Samples;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Prints what a cache group saves with the store at 20 ms. It runs only when named: {@code ./dev
 * test -Dtest=CacheGroupBenchmark}.
 */
class CacheGroupBenchmark {
  @Test
  void measure() throws Exception {
    try (var group = new CacheGroupRig(256)) {
      List<Mount> four = Stream.generate(group::member).limit(4).toList();
      Samples.inParallel(4, n -> group.assertReads(four.get(n)));
      System.out.printf(
          "Four cold readers fetched %.3f times the file%n",
          CacheGroupRig.fetchedBytes(four) / (double) group.sizeBytes);

      Mount guest = group.member("--no-sharing", "--cache-size=0");
      Mount alone = group.volume.mount("--cache-size=0", "--no-bgjob");
      group.store.delay(Duration.ofMillis(20));
      System.out.println("Random 4 KiB reads a second from the store: " + randomReads(alone));
      System.out.println("Random 4 KiB reads a second from the group: " + randomReads(guest));
      long start = System.nanoTime();
      group.assertReads(guest);
      System.out.printf(
          "Sequential read from the group: %.0f MiB/s%n",
          (group.sizeBytes >> 20) * 1e9 / (System.nanoTime() - start));
    }
  }

  private static long randomReads(Mount mount) {
    String report =
        Command.of("fio", "--name=reads", "--filename=" + mount.resolve(CacheGroupRig.FILE))
            .with("--rw=randread", "--bs=4k", "--direct=1", "--readonly", "--minimal")
            .with("--time_based", "--runtime=5")
            .output();
    return Long.parseLong(report.split(";", -1)[7]);
  }
}
