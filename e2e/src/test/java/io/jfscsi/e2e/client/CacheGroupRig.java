package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;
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
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A volume with one file of random bytes, whose store is behind a proxy, and its cache group. */
final class CacheGroupRig implements AutoCloseable {
  static final String FILE = "data";
  private static final List<String> GROUP =
      List.of("--cache-group=test", "--group-ip=127.0.0.1", "--free-space-ratio=0");

  final Rig rig = new Rig();
  final FaultProxy store = rig.closing(new FaultProxy(MinioServer.shared().port()));
  final TestVolume volume;
  final long sizeBytes;
  final long checksum;

  CacheGroupRig(int mebibytes, Object... formatFlags) throws IOException {
    String bucket = MinioServer.shared().newBucketUrl(store.port());
    volume = rig.format(Client.JFS, MetaEngine.REDIS.newDatabase(rig), bucket, formatFlags);
    byte[] content = Trees.randomBytes(1, mebibytes << 20);
    sizeBytes = content.length;
    checksum = Trees.checksum(Files.write(rig.folder().resolve(FILE), content));
    Mount writer = volume.mount("--no-bgjob");
    Files.write(writer.resolve(FILE), content);
    writer.unmount();
  }

  /** It gives up on the store at once, so a read that needs a stopped store fails. */
  Mount member(Object... flags) {
    // A busy machine must not make a member look frozen.
    return volume.mount(GROUP, "--group-timeout=30", "--no-bgjob", "--io-retries=0", flags);
  }

  Process cacheServer() {
    Path log = rig.folder().resolve("log");
    Process server =
        rig.start(
            volume.command(Client.JFS, "cache-server", GROUP, "--cache-dir", rig.folder()), log);
    await("the cache server")
        .atMost(Duration.ofMinutes(1))
        .failFast(() -> !server.isAlive())
        .until(() -> Files.readString(log).contains("Joined cache group"));
    return server;
  }

  void assertReads(Mount mount) throws IOException {
    assertThat(Trees.checksum(mount.resolve(FILE))).isEqualTo(checksum);
  }

  static long fetchedBytes(List<Mount> mounts) {
    return mounts.stream().mapToLong(mount -> metric(mount, "object_request_data_bytes_GET")).sum();
  }

  static long metric(Mount mount, String name) {
    return Command.of("cat", mount.resolve(".stats"))
        .output()
        .lines()
        .filter(line -> line.startsWith("juicefs_" + name + " "))
        .mapToLong(line -> (long) Double.parseDouble(line.substring(line.indexOf(' '))))
        .sum();
  }

  @Override
  public void close() {
    rig.close();
  }
}
