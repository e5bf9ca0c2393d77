package io.jfscsi.core.block;

import static io.jfscsi.core.testing.Samples.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.testing.Samples;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BlockFormatTest extends BlockFixture {
  @ParameterizedTest
  @CsvSource({"false,chunks/1/1234/1234567_1_5", "true,chunks/87/1/1234567_1_5"})
  void namesObjectsAsJuiceFsDoes(boolean hashPrefix, String key) throws Exception {
    use(setting.with(json -> json.addProperty("HashPrefix", hashPrefix)));
    var block = new Block(1_234_567, 1, 5);
    Samples.upload(open(BlockOptions.defaults()), block);
    assertThat(folder.resolve("bucket/demo/" + key)).hasBinaryContent(Samples.bytesOf(block));
    assertThat(Block.parse(key)).isEqualTo(block);
  }

  @ParameterizedTest
  @CsvSource({
    "lz4.bin,lz4,,",
    "zstd.bin,ZSTD,,",
    "aes.bin,none,rsa-pkcs1.pem,aes256gcm-rsa",
    "chacha20-zstd.bin,zstd,rsa-pkcs8.pem,chacha20-rsa",
    "sm4.bin,none,sm2.pem,sm4gcm"
  })
  void readsWhatJuiceFsWrote(String fixture, String compression, String key, String algorithm)
      throws Exception {
    byte[] plain = Samples.sequence(300);
    var block = new Block(1, 0, plain.length);
    watched.store.put(block.key(false), Samples.writtenByJuiceFs(fixture));
    use(
        (key == null ? setting : Samples.encrypted(setting, key, algorithm))
            .with(json -> json.addProperty("Compression", compression)));
    assertThat(Samples.read(open(BlockOptions.defaults()), block, 0, plain.length))
        .isEqualTo(plain);
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "lz4", "zstd"})
  void readsBackAnyPartOfAnySlice(String compression) throws Exception {
    use(
        setting.with(json -> {
          json.addProperty("Compression", compression);
          json.addProperty("BlockSize", 64);
        }));
    BlockStore blocks = open(BlockOptions.defaults());
    var random = new SplittableRandom(1);
    for (int id = 1; id <= 18; id++) {
      byte[] slice = Samples.random(id, 1 + random.nextInt(1 << id));
      Arrays.fill(slice, 0, id % 2 * slice.length / 2, (byte) 0);
      for (Block block : Block.ofSlice(id, slice.length, 64 << 10)) {
        blocks.upload(
            block,
            MemorySegment.ofArray(slice).asSlice(block.index() * 65_536L, block.sizeBytes()),
            0);
      }
      int offset = random.nextInt(slice.length);
      byte[] part = new byte[1 + random.nextInt(slice.length - offset)];
      blocks.readSlice(id, slice.length, offset, MemorySegment.ofArray(part));
      assertThat(part).isEqualTo(Arrays.copyOfRange(slice, offset, offset + part.length));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "lz4", "zstd"})
  void refusesAnObjectThatWasCutShort(String compression) throws Exception {
    use(setting.with(json -> json.addProperty("Compression", compression)));
    Block block = stored(1).getFirst();
    Files.write(object(block), Arrays.copyOf(Files.readAllBytes(object(block)), 1000));
    assertFails(Errno.EIO, "damaged", () -> Samples.assertReads(open(cached(8 * MIB)), block));
  }

  @Test
  void refusesAnUnknownCompressionByName() throws Exception {
    use(setting.with(json -> json.addProperty("Compression", "brotli")));
    assertFails(Errno.ENOTSUP, "brotli", () -> open(BlockOptions.defaults()));
  }
}
