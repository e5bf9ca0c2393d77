package io.jfscsi.e2e.client;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Workloads and faults that have cost users of such file systems data, space or bandwidth. */
class HardWorkloadsTest {
  private static final int MIB = 1 << 20;
  @AutoClose final Rig rig = new Rig();

  @Test
  void aReaderOfAGrowingFileSeesOnlyATruePrefixWhenUploadsFail() throws IOException {
    var proxy = rig.closing(new FaultProxy(MinioServer.shared().port()));
    String bucket = MinioServer.shared().newBucketUrl();
    TestVolume volume = rig.format(Client.JFS, MetaEngine.REDIS.newDatabase(rig), bucket);
    String proxied = bucket.replace(":" + MinioServer.shared().port(), ":" + proxy.port());
    Path log =
        volume.mount("--bucket", proxied, "--io-retries=1", "--put-timeout=1s").resolve("log");
    Path tail = volume.mount().resolve("log");
    byte[] data = Trees.randomBytes(1, 3 * MIB);
    var writer = FileChannel.open(log, CREATE, WRITE);
    writer.write(ByteBuffer.wrap(data, 0, MIB));
    writer.force(true);

    proxy.refuse();
    writer.write(ByteBuffer.wrap(data, MIB, MIB));
    assertThatIOException().isThrownBy(() -> writer.force(true));
    proxy.resume();
    // A careless program goes on at the offset that it has reached.
    var _ =
        catchThrowable(() -> {
          try (writer) {
            writer.write(ByteBuffer.wrap(data, 2 * MIB, MIB));
          }
        });

    byte[] seen = Files.readAllBytes(tail);
    assertThat(seen).hasSizeGreaterThanOrEqualTo(MIB).isEqualTo(Arrays.copyOf(data, seen.length));
  }

  @Test
  void writingPastAQuotaFailsAndLeavesNoObjectsBehind() throws IOException {
    Path store = rig.folder();
    TestVolume volume = rig.formatOnFiles(Client.JFS, MetaEngine.REDIS, store, "--trash-days=0");
    volume
        .command(Client.JFS, "quota", "set", "--path=/small", "--capacity=8M", "--create")
        .output();
    Path file = volume.mount().resolve("small/file");
    for (int attempt = 0; attempt < 3; attempt++) {
      assertThatIOException()
          .isThrownBy(() -> Files.write(file, new byte[20 * MIB]))
          .withMessageContaining("quota");
    }
    Files.delete(file);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> Command.of("find", store, "-path", "*/chunks/*", "-type", "f").run().out(),
            String::isEmpty);
  }

  @Test
  void randomOverwritesKeepAChunksSliceListShort() throws IOException {
    TestVolume volume =
        rig.formatOnFiles(Client.JFS, MetaEngine.REDIS, rig.folder(), "--trash-days=0");
    Path file = volume.mount().resolve("database");
    byte[] model = new byte[8 * MIB];
    var random = new Random(1);
    try (var open = FileChannel.open(Files.write(file, model), WRITE)) {
      for (int i = 1; i <= 6000; i++) {
        int offset = random.nextInt(model.length / 8192) * 8192;
        Arrays.fill(model, offset, offset + 8192, (byte) i);
        open.write(ByteBuffer.wrap(model, offset, 8192), offset);
        if (i % 100 == 0) {
          open.force(false);
        }
      }
    }
    String slices =
        Command.of(
                "redis-cli",
                "-u",
                volume.metaUrl(),
                "llen",
                "c" + Files.getAttribute(file, "unix:ino") + "_0")
            .output();
    assertThat(Integer.parseInt(slices)).isBetween(1, 2600);
    assertThat(Files.readAllBytes(volume.mount().resolve("database"))).isEqualTo(model);
  }

  @Test
  void randomReadsWithoutACacheFetchLittleMoreThanTheyAskFor() throws IOException {
    TestVolume volume = rig.format();
    Files.write(volume.mount().resolve("file"), Trees.randomBytes(1, 32 * MIB));
    Mount mount = volume.mount("--cache-size=0", "--max-readahead=0");
    Command.of(
            "fio",
            "--name=file",
            "--filename",
            mount.resolve("file"),
            "--readonly",
            "--rw=randread",
            "--bs=64k",
            "--direct=1",
            "--io_size=8m")
        .output();
    double fetched =
        Files.readAllLines(mount.resolve(".stats")).stream()
            .filter(line -> line.matches("juicefs_object_request_data_bytes\\S*GET.*"))
            .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
            .sum();
    assertThat(fetched / MIB).isBetween(8.0, 9.0);
  }
}
