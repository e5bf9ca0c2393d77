package io.jfscsi.core.cache;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.cache.CacheOptions.Verification;
import io.jfscsi.core.testing.Samples;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CacheFileTest {
  private static final CacheOptions OPTIONS = Samples.cacheIn("unused", 1);
  @TempDir Path folder;

  private static byte[] read(CacheFile file, int offset, int length, Verification level)
      throws IOException {
    MemorySegment into = Arena.ofAuto().allocate(length);
    file.read(offset, into, level);
    return into.toArray(JAVA_BYTE);
  }

  @ParameterizedTest
  @CsvSource({"staged-extend.bin,8000,EXTEND", "staged-none.bin,300,NONE"})
  void writesAndReadsTheBytesThatJuiceFsDoes(String fixture, int lines, Verification level)
      throws Exception {
    byte[] data = Samples.sequence(lines);
    Path path = folder.resolve("block");
    CacheFile.write(
        path,
        Samples.offHeap(data),
        2,
        true,
        new CacheOptions(
            List.of(), 1, 0, 0, 0600, level, OPTIONS.eviction(), Duration.ZERO, Duration.ZERO));
    assertThat(path).hasBinaryContent(Samples.writtenByJuiceFs(fixture));
    try (CacheFile file = CacheFile.open(path, new Block(1, 0, data.length))) {
      assertThat(file.tier()).isEqualTo(2);
      assertThat(read(file, 0, data.length, Verification.EXTEND)).isEqualTo(data);
    }
  }

  @Test
  void readsAnyRangeAtAnyLevel() throws Exception {
    var random = new SplittableRandom(1);
    for (int size : new int[] {1, 32_768, 32_769, 131_072, 150_001}) {
      var block = new Block(size, 0, size);
      Path path = folder.resolve(block.toString());
      CacheFile.write(path, Samples.offHeap(Samples.bytesOf(block)), 0, false, OPTIONS);
      try (CacheFile file = CacheFile.open(path, block)) {
        for (int i = 0; i < 60; i++) {
          int offset = random.nextInt(size) & (i % 3 == 0 ? -32_768 : -1);
          int length = i % 5 == 0 ? size - offset : random.nextInt(size - offset) + 1;
          assertThat(
                  Arrays.mismatch(
                      read(file, offset, length, List.of(Verification.values()).get(i % 4)),
                      Samples.bytesOf(block, offset, length)))
              .isEqualTo(-1);
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "NONE,0,100000,false",
    "FULL,0,100000,true",
    "FULL,0,99999,false",
    "SHRINK,100,70000,true",
    "SHRINK,100,50000,false",
    "EXTEND,33000,1,true",
    "EXTEND,0,32768,false"
  })
  void eachLevelChecksItsPieces(Verification level, int offset, int length, boolean noticed)
      throws Exception {
    var block = new Block(1, 0, 100_000);
    Path path = folder.resolve("block");
    CacheFile.write(path, Samples.offHeap(Samples.bytesOf(block)), 0, false, OPTIONS);
    byte[] stored = Files.readAllBytes(path);
    stored[40_000] ^= 1;
    Files.write(path, stored);
    try (CacheFile file = CacheFile.open(path, block)) {
      assertThat(
              org.assertj.core.api.Assertions.catchIOException(
                      () -> read(file, offset, length, level))
                  != null)
          .isEqualTo(noticed);
    }
  }
}
