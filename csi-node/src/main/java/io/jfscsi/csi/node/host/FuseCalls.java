package io.jfscsi.csi.node.host;

import static io.jfscsi.core.handover.ClientSettings.SETGID_AND_GROUP_RWX;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.linux.Libc;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * The plugin's only requests to mounted file systems. Each has a deadline, and a call that is stuck
 * is joined rather than repeated, so a dead mount costs one thread for each kind of call.
 */
public final class FuseCalls {
  private static final int DEADLINE_SECONDS = 10;

  private static final int MAX_FILE_BYTES = 1 << 20;

  /** The answer of {@code statfs}. */
  public record Space(long bytes, long freeBytes, long inodes, long freeInodes) {}

  private record Call<T>(long startNanos, Future<T> result) {}

  private final Map<Path, Call<Space>> measuring = new ConcurrentHashMap<>();
  private final Map<Path, Call<String>> reading = new ConcurrentHashMap<>();
  private final Map<List<Object>, Call<Boolean>> sharing = new ConcurrentHashMap<>();
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("fuse-call-", 0).daemon().factory());

  public Space space(Path point) throws IOException, InterruptedException {
    return await(measure(point));
  }

  /** Asks the mount a question without waiting, and returns how long it has owed the answer. */
  public Duration probe(Path point) {
    return Duration.ofNanos(System.nanoTime() - measure(point).startNanos());
  }

  private Call<Space> measure(Path point) {
    return start(
        measuring,
        point,
        () -> {
          try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(JAVA_LONG, 15);
            Libc.STATVFS.require(
                "the mount is broken",
                arena.allocateFrom(point.toString()).address(),
                answer.address());
            long[] fields = answer.toArray(JAVA_LONG);
            return new Space(fields[2] * fields[1], fields[4] * fields[1], fields[5], fields[6]);
          }
        });
  }

  public String read(Path file) throws IOException, InterruptedException {
    return call(
        reading,
        file,
        () -> {
          try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
            return new String(in.readNBytes(MAX_FILE_BYTES), UTF_8);
          }
        });
  }

  /**
   * Gives the root to a group. Whatever is created below inherits the group, so nothing is walked.
   */
  public void shareWithGroup(Path point, int group) throws IOException, InterruptedException {
    call(
        sharing,
        List.of(point, group),
        () -> {
          if ((int) Files.getAttribute(point, "unix:gid") != group) {
            Files.setAttribute(point, "unix:gid", group);
          }
          int mode = (int) Files.getAttribute(point, "unix:mode") & 07777;
          if ((mode & SETGID_AND_GROUP_RWX) != SETGID_AND_GROUP_RWX) {
            Files.setAttribute(point, "unix:mode", mode | SETGID_AND_GROUP_RWX);
          }
          return true;
        });
  }

  private <K, T> T call(Map<K, Call<T>> running, K key, Callable<T> work)
      throws IOException, InterruptedException {
    return await(start(running, key, work));
  }

  private <K, T> Call<T> start(Map<K, Call<T>> running, K key, Callable<T> work) {
    return running.computeIfAbsent(
        key,
        _ ->
            new Call<>(
                System.nanoTime(),
                threads.submit(() -> {
                  try {
                    return work.call();
                  } finally {
                    running.remove(key);
                  }
                })));
  }

  private static <T> T await(Call<T> call) throws IOException, InterruptedException {
    try {
      return call.result().get(DEADLINE_SECONDS, TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      throw new IOException("the mount gave no answer within " + DEADLINE_SECONDS + " s", e);
    } catch (ExecutionException e) {
      throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
    }
  }
}
