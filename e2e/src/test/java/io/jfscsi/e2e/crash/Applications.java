package io.jfscsi.e2e.crash;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.TestVolume;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Programs that write without syncing, append, create, rename, list and lock, all at once. Each
 * keeps its own record of what was acknowledged, and fails on any error. An operation that is
 * applied twice gives one, or a wrong file.
 */
final class Applications implements AutoCloseable {
  private static final int FILE_BYTES = 6 << 20;
  private static final int LISTED = 1050;

  private interface Round {
    void run(int number, Random random) throws IOException;
  }

  private final Path root;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Future<?>> programs = new ArrayList<>();
  private final List<AtomicInteger> rounds = new ArrayList<>();
  private final FileChannel scattered;
  private final FileChannel log;
  private final FileChannel locked;
  private final byte[] scatteredRecord = new byte[FILE_BYTES];
  private final StringBuilder logRecord = new StringBuilder();
  private final Map<String, byte[]> savedRecord = new HashMap<>();
  private final List<String> listedRecord =
      IntStream.range(0, LISTED).mapToObj(Integer::toString).sorted().toList();
  private volatile boolean stopping;

  Applications(Path root) throws IOException {
    this.root = root;
    Files.createDirectory(root.resolve("saved"));
    Files.createDirectory(root.resolve("listed"));
    for (String name : listedRecord) {
      Files.createFile(root.resolve("listed").resolve(name));
    }
    scattered =
        FileChannel.open(
            root.resolve("scattered"),
            StandardOpenOption.CREATE_NEW,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE);
    scattered.write(ByteBuffer.allocate(1), FILE_BYTES - 1);
    log =
        FileChannel.open(
            root.resolve("log"), StandardOpenOption.CREATE_NEW, StandardOpenOption.APPEND);
    locked =
        FileChannel.open(
            root.resolve("locked"), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    locked.lock(0, 1, false);
    for (Round round :
        List.<Round>of(this::overwrite, this::append, this::save, this::list, this::lock)) {
      var count = new AtomicInteger();
      var random = new Random(Long.getLong("seed", 1) + rounds.size());
      rounds.add(count);
      programs.add(
          threads.submit(() -> {
            while (!stopping) {
              round.run(count.get(), random);
              count.incrementAndGet();
              // Leaves the client some of the machine.
              Thread.sleep(random.nextInt(8));
            }
            return true;
          }));
    }
  }

  private void overwrite(int number, Random random) throws IOException {
    byte[] bytes = new byte[1 + random.nextInt(number % 16 == 0 ? 1 << 20 : 9000)];
    random.nextBytes(bytes);
    int offset = random.nextInt(FILE_BYTES - bytes.length);
    assertThat(scattered.write(ByteBuffer.wrap(bytes), offset)).isEqualTo(bytes.length);
    System.arraycopy(bytes, 0, scatteredRecord, offset, bytes.length);
    int from = random.nextInt(FILE_BYTES - bytes.length);
    assertThat(scattered.read(ByteBuffer.wrap(bytes), from)).isEqualTo(bytes.length);
    assertThat(Arrays.mismatch(bytes, 0, bytes.length, scatteredRecord, from, from + bytes.length))
        .as("a wrong byte after " + from)
        .isEqualTo(-1);
  }

  private void append(int number, Random random) throws IOException {
    String line = number + " " + random.nextLong() + "\n";
    assertThat(log.write(ByteBuffer.wrap(line.getBytes(UTF_8)))).isEqualTo(line.length());
    logRecord.append(line);
    assertThat(log.size()).isEqualTo(logRecord.length());
  }

  private void save(int number, Random random) throws IOException {
    byte[] bytes = new byte[random.nextInt(30_000)];
    random.nextBytes(bytes);
    Path folder = Files.createDirectory(root.resolve("draft"));
    Path draft = Files.write(folder.resolve("file"), bytes, StandardOpenOption.CREATE_NEW);
    Path link = Files.createLink(folder.resolve("link"), draft);
    String name = Integer.toString(number % 20);
    Files.move(draft, root.resolve("saved").resolve(name), StandardCopyOption.ATOMIC_MOVE);
    savedRecord.put(name, bytes);
    Files.delete(link);
    Files.delete(folder);
  }

  private void list(int number, Random random) throws IOException {
    assertThat(names(root.resolve("listed"))).isEqualTo(listedRecord);
  }

  private void lock(int number, Random random) throws IOException {
    locked.lock(1 + random.nextInt(100), 1, false).release();
  }

  private static List<String> names(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
    }
  }

  /** Waits until each program has done a whole round since the call. */
  void awaitProgress() {
    List<Integer> before = rounds.stream().map(AtomicInteger::get).toList();
    awaitWhileWell(() ->
        IntStream.range(0, rounds.size()).allMatch(n -> rounds.get(n).get() >= before.get(n) + 2));
  }

  void awaitWhileWell(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(2))
        .until(() -> programs.stream().anyMatch(Future::isDone) || condition.call());
    requireNoFailure();
  }

  private void requireNoFailure() {
    for (Future<?> program : programs) {
      if (program.state() == Future.State.FAILED) {
        throw new AssertionError("an application failed", program.exceptionNow());
      }
    }
  }

  /** Stops the programs, and compares their records with what a mount with an empty cache shows. */
  void finishAndCheck(TestVolume volume) throws IOException {
    stopping = true;
    threads.close();
    requireNoFailure();
    scattered.close();
    log.close();
    Mount fresh = volume.mount();
    try (FileChannel rival = FileChannel.open(fresh.resolve("locked"), StandardOpenOption.WRITE)) {
      assertThat(rival.tryLock(0, 1, false)).as("the lock that was held throughout").isNull();
      locked.close();
      assertThat(rival.tryLock()).isNotNull();
    }
    assertThat(Arrays.mismatch(Files.readAllBytes(fresh.resolve("scattered")), scatteredRecord))
        .as("the first wrong byte")
        .isEqualTo(-1);
    assertThat(Files.readString(fresh.resolve("log"))).isEqualTo(logRecord.toString());
    assertThat(names(fresh.resolve("saved")))
        .containsExactlyInAnyOrderElementsOf(savedRecord.keySet());
    for (Map.Entry<String, byte[]> saved : savedRecord.entrySet()) {
      Path file = fresh.resolve("saved").resolve(saved.getKey());
      assertThat(file).hasBinaryContent(saved.getValue());
      assertThat(Files.getAttribute(file, "unix:nlink")).isEqualTo(1);
    }
    assertThat(Files.getAttribute(fresh.path(), "unix:nlink")).isEqualTo(4);
  }

  /** After a failure the threads end with their mount. */
  @Override
  public void close() {
    stopping = true;
    threads.shutdown();
  }
}
