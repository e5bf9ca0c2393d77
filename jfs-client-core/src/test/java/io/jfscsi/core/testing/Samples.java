package io.jfscsi.core.testing;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.block.BlockStore;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.cache.CacheOptions;
import io.jfscsi.core.store.StoreOptions;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Data and checks for the tests of stores, blocks and caches. */
public final class Samples {
  private Samples() {}

  public static byte[] random(long seed, int size) {
    byte[] bytes = new byte[size];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  /** The content that tests give a block. */
  public static byte[] bytesOf(Block block) {
    return random(block.sliceId() * 100 + block.index(), block.sizeBytes());
  }

  public static byte[] bytesOf(Block block, int offset, int length) {
    return Arrays.copyOfRange(bytesOf(block), offset, offset + length);
  }

  public static MemorySegment offHeap(byte[] bytes) {
    return Arena.ofAuto().allocateFrom(JAVA_BYTE, bytes);
  }

  public static void upload(BlockStore blocks, Block block) throws FsException {
    blocks.upload(block, offHeap(bytesOf(block)), 0);
  }

  public static byte[] read(BlockStore blocks, Block block, int offset, int length)
      throws FsException {
    MemorySegment into = Arena.ofAuto().allocate(length);
    blocks.read(block, offset, into);
    return into.toArray(JAVA_BYTE);
  }

  public static void assertReads(BlockStore blocks, Block block, int offset, int length)
      throws FsException {
    assertThat(Arrays.mismatch(read(blocks, block, offset, length), bytesOf(block, offset, length)))
        .as("first wrong byte of %s", block)
        .isEqualTo(-1);
  }

  public static void assertReads(BlockStore blocks, Block block) throws FsException {
    assertReads(blocks, block, 0, block.sizeBytes());
  }

  public static void assertFails(Errno errno, String text, ThrowingCallable call) {
    assertThatThrownBy(call)
        .hasMessageContaining(text)
        .isInstanceOfSatisfying(FsException.class, e -> assertThat(e.errno()).isEqualTo(errno));
  }

  /** The output of {@code seq 1 last}. */
  public static byte[] sequence(int last) {
    return IntStream.rangeClosed(1, last)
        .mapToObj(n -> n + "\n")
        .collect(Collectors.joining())
        .getBytes(US_ASCII);
  }

  public static byte[] writtenByJuiceFs(String name) throws IOException {
    try (InputStream in = Samples.class.getResourceAsStream("/juicefs-blocks/" + name)) {
      return in.readAllBytes();
    }
  }

  public static Setting encrypted(Setting setting, String keyFile, String algorithm)
      throws IOException {
    String pem = new String(writtenByJuiceFs(keyFile), US_ASCII);
    return setting.with(json -> {
      json.addProperty("EncryptKey", pem);
      json.addProperty("EncryptAlgo", algorithm);
    });
  }

  /** Options that open the keys of {@link #encrypted}. */
  public static StoreOptions storeOptions() {
    return StoreOptions.defaults().withEnvironment(Map.of("JFS_RSA_PASSPHRASE", "fixture"));
  }

  /** A cache that does not depend on how full this machine's disk is. */
  public static CacheOptions cacheIn(String directory, long sizeBytes) {
    return new CacheOptions(
        List.of(directory),
        sizeBytes,
        0,
        0,
        0600,
        CacheOptions.Verification.EXTEND,
        CacheOptions.Eviction.LRU,
        Duration.ZERO,
        Duration.ZERO);
  }

  /** Runs the task on several threads at once, and rethrows a failure. */
  public static void inParallel(int threads, Task task) throws Exception {
    try (ExecutorService pool = Executors.newFixedThreadPool(threads)) {
      List<Callable<Boolean>> calls =
          IntStream.range(0, threads)
              .<Callable<Boolean>>mapToObj(n ->
                  () -> {
                    task.run(n);
                    return true;
                  })
              .toList();
      for (Future<Boolean> result : pool.invokeAll(calls)) {
        result.get();
      }
    }
  }

  public interface Task {
    void run(int thread) throws Exception;
  }
}
