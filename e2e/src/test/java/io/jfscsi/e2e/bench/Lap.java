package io.jfscsi.e2e.bench;

import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** One client's pass over one group of workloads, on servers of its own. */
final class Lap implements AutoCloseable {
  /** Work per second, and the client's CPU time. */
  record Figure(double rate, double cpuSeconds) {}

  interface Work {
    void run() throws Exception;
  }

  interface Step<T> {
    void run(T item) throws IOException;
  }

  final Rig rig = new Rig(Duration.ofHours(1));
  final Random random;
  final boolean cloud;
  final Map<String, Figure> figures = new LinkedHashMap<>();
  private final Client client;
  private final MetaEngine engine;
  private final TestVolume volume;
  private final List<String> mountFlags;

  Lap(Client client, Bench.Setup setup, long seed) throws IOException {
    this.client = client;
    cloud = setup.cloud;
    engine = setup.engine;
    random = new Random(seed);
    mountFlags =
        Stream.concat(
                setup.mountFlags.stream(),
                client == Client.JUICEFS ? setup.peerFlags.stream() : Stream.empty())
            .toList();
    MinioServer minio = rig.closing(MinioServer.start());

    int storePort =
        cloud
            ? rig.closing(new DelayLine(minio.port(), Duration.ofMillis(20))).port()
            : minio.port();
    volume = rig.format(client, newDatabase(), minio.newBucketUrl(storePort), setup.formatFlags);
  }

  Mount mount() {
    return mount(rig.folder());
  }

  Mount mount(Path cache) {
    return volume.mountWithCache(client, cache, mountFlags);
  }

  /** Mounts another volume, which our client loads from a dump. */
  Mount mountLoaded(Path dump) throws IOException {
    String metaUrl = newDatabase();
    Client.JFS.command("load", metaUrl, dump).within(Duration.ofMinutes(30)).output();
    return new TestVolume(rig, metaUrl).mount(client, mountFlags);
  }

  private String newDatabase() throws IOException {
    if (!cloud || engine != MetaEngine.REDIS) {
      return engine.newDatabase(rig);
    }
    RedisServer redis = rig.closing(RedisServer.start());
    return redis.newUrl(rig.closing(new DelayLine(redis.port(), Duration.ofMillis(1))).port());
  }

  void warmUp(Path file) {
    client.command("warmup", file).within(Duration.ofMinutes(30)).output();
  }

  /** Fewer at cloud latencies, where each takes longer. */
  int scaled(int count) {
    return cloud ? count / 10 : count;
  }

  void time(String name, Mount mount, double amount, Work work) throws Exception {
    double cpu = cpuSeconds(mount);
    long start = System.nanoTime();
    work.run();
    figures.put(
        name, new Figure(amount * 1e9 / (System.nanoTime() - start), cpuSeconds(mount) - cpu));
  }

  private static double cpuSeconds(Mount mount) {
    return mount.processes().stream()
            .mapToLong(
                process -> process.info().totalCpuDuration().orElse(Duration.ZERO).toMillis())
            .sum()
        / 1e3;
  }

  static <T> void each(List<T> items, int threads, Step<T> step)
      throws InterruptedException, ExecutionException {
    try (ExecutorService pool = Executors.newFixedThreadPool(threads)) {
      var next = new AtomicInteger();
      Callable<Boolean> share =
          () -> {
            for (int index; (index = next.getAndIncrement()) < items.size(); ) {
              step.run(items.get(index));
            }
            return true;
          };
      for (Future<Boolean> done : pool.invokeAll(Collections.nCopies(threads, share))) {
        done.get();
      }
    }
  }

  List<String> names(int count) {
    return Stream.generate(() -> Long.toHexString(random.nextLong())).limit(count).toList();
  }

  byte[] bytes(int length) {
    return Trees.randomBytes(random.nextLong(), length);
  }

  static String run(Object... command) {
    return Command.of(command).within(Duration.ofMinutes(30)).output();
  }

  @Override
  public void close() {
    rig.close();
  }
}
