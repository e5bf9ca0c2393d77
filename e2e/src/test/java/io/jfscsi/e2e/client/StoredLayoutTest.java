package io.jfscsi.e2e.client;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The objects that files become, as another S3 client lists them. */
class StoredLayoutTest {
  private static final int MIB = 1 << 20;

  @AutoClose final Rig rig = new Rig();
  private final String bucket = MinioServer.shared().newBucketUrl();

  @Test
  void aFileOfTenMibIsThreeBlocksOfOneSlice() throws IOException {
    write(mount(), 10);

    assertThat(blocks())
        .containsExactly(
            "demo/chunks/0/0/1_0_4194304",
            "demo/chunks/0/0/1_1_4194304",
            "demo/chunks/0/0/1_2_2097152");
  }

  @Test
  void aHashPrefixSpreadsSlicesByTheirLowestByte() throws IOException {
    write(mount("--hash-prefix"), 1);

    assertThat(blocks()).containsExactly("demo/chunks/01/0/1_0_1048576");
  }

  @Test
  void aSequentialWriterMakesOneSliceOfSixteenBlocksForEachChunk() throws IOException {
    write(mount(), 128);

    var slices = blocks().stream().collect(groupingBy(key -> key.substring(0, key.indexOf('_'))));
    assertThat(slices.values())
        .hasSize(2)
        .allSatisfy(
            slice -> assertThat(slice).hasSize(16).allMatch(key -> key.endsWith("_4194304")));
  }

  @Test
  void withNoTrashADeletedFileLeavesNoObjects() throws IOException {
    Mount mount = mount("--trash-days=0");
    write(mount, 10);

    Files.delete(mount.resolve("file"));

    await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> assertThat(blocks()).isEmpty());
  }

  private Mount mount(Object... formatFlags) {
    return rig.format(Client.JFS, MetaEngine.REDIS.newDatabase(rig), bucket, formatFlags).mount();
  }

  private static void write(Mount mount, int mebibytes) throws IOException {
    byte[] piece = Trees.randomBytes(1, MIB);
    try (OutputStream out = Files.newOutputStream(mount.resolve("file"))) {
      for (int i = 0; i < mebibytes; i++) {
        out.write(piece);
      }
    }
  }

  private List<String> blocks() {
    String listing =
        Command.of("curl", "-fsS", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3")
            .with("--user", MinioServer.ACCESS_KEY + ":" + MinioServer.SECRET_KEY, bucket)
            .output();
    return Pattern.compile("<Key>(demo/chunks/[^<]*)")
        .matcher(listing)
        .results()
        .map(key -> key.group(1))
        .toList();
  }
}
