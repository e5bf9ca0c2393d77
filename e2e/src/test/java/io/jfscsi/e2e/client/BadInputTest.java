package io.jfscsi.e2e.client;

import static io.jfscsi.e2e.fixture.Client.JFS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A mistake gets one line that names its cause and a non-zero exit, and leaves nothing behind. */
class BadInputTest {
  private static final String WRONG_SECRET = "not-the-secret";

  @AutoClose final Rig rig = new Rig();
  private final String metaUrl = MetaEngine.REDIS.newDatabase(rig);
  private final String bucket = MinioServer.shared().newBucketUrl();
  private final Path mountPoint = rig.folder();

  @ParameterizedTest
  @CsvSource({
    "reddis://127.0.0.1:1/1, reddis",
    "tikv://127.0.0.1:1/jfs, TiKV",
    "redis://127.0.0.1:1/first, database"
  })
  void aMalformedMetaUrl(String url, String cause) throws IOException {
    assertRefused(format(url, Rig.minioFlags(bucket)), cause);
    assertRefused(mount(url), cause);
  }

  @Test
  void aRedisThatDoesNotListen() throws IOException {
    String address = "127.0.0.1:" + ServerProcess.freePort();

    assertRefused(format("redis://" + address + "/1", Rig.minioFlags(bucket)), address);
    assertRefused(mount("redis://" + address + "/1"), address);
  }

  @Test
  void aWrongRedisPassword() throws IOException {
    redis("acl", "setuser", "alice", "on", ">right", "~*", "+@all");
    String url = metaUrl.replace("://", "://alice:" + WRONG_SECRET + "@");

    assertRefused(format(url, Rig.minioFlags(bucket)), "password");
    assertRefused(mount(url), "password");
  }

  @Test
  void aStoreThatDoesNotListen() throws IOException {
    String address = "127.0.0.1:" + ServerProcess.freePort();

    assertRefused(format(metaUrl, Rig.minioFlags("http://" + address + "/bucket")), address);
    assertThat(redis("dbsize")).isEqualTo("0");
  }

  @Test
  void aWrongSecretKey() throws IOException {
    var flags =
        Rig.minioFlags(bucket).stream().map(f -> f.replace(MinioServer.SECRET_KEY, WRONG_SECRET));

    assertRefused(format(metaUrl, flags.toList()), "secret key");
    assertThat(redis("dbsize")).isEqualTo("0");
  }

  @Test
  void aBucketNameThatTheStoreRejects() throws IOException {
    assertRefused(format(metaUrl, Rig.minioFlags(bucket + "_NOT_VALID")), "bucket");
    assertThat(redis("dbsize")).isEqualTo("0");
  }

  @Test
  void aBucketThatHoldsAnotherVolume() throws IOException {
    rig.format(JFS, MetaEngine.REDIS.newDatabase(rig), bucket);

    assertRefused(format(metaUrl, Rig.minioFlags(bucket)), "already");
    assertThat(redis("dbsize")).isEqualTo("0");
  }

  @ParameterizedTest
  @CsvSource({
    "--compress=brotli, brotli",
    "--capacity=lots, lots",
    "--trash-days=-1, trash-days",
    "--colour, --colour"
  })
  void aBadFormatOption(String flag, String cause) throws IOException {
    assertRefused(format(metaUrl, List.of(Rig.minioFlags(bucket), flag)), cause);
    assertThat(redis("dbsize")).isEqualTo("0");
  }

  @ParameterizedTest
  @CsvSource({"--cache-size=big, big", "--attr-cache=soon, soon", "--colour, --colour"})
  void aBadMountOption(String flag, String cause) throws IOException {
    rig.format(JFS, metaUrl, bucket);

    assertRefused(mount(metaUrl).with(flag), cause);
  }

  @Test
  void anUnformattedDatabase() throws IOException {
    assertRefused(mount(metaUrl), "format");
    assertThat(redis("dbsize")).isEqualTo("0");
  }

  @Test
  void aDatabaseOfAnotherApplication() throws IOException {
    redis("set", "setting", "dark mode");

    assertRefused(format(metaUrl, Rig.minioFlags(bucket)), "database");
    assertRefused(mount(metaUrl), "database");
    assertThat(redis("dbsize")).isEqualTo("1");
    assertThat(redis("get", "setting")).isEqualTo("dark mode");
  }

  @Test
  void aRedisThatEvictsKeysAndCannotBeToldNotTo() throws IOException {
    rig.format(JFS, metaUrl, bucket);
    redis("config", "set", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru");
    redis("acl", "setuser", "default", "-config");
    assertRefused(mount(metaUrl), "allkeys-lru");
  }

  private static Command format(String url, List<?> flags) {
    return JFS.command("format", flags, url, "demo");
  }

  private Command mount(String url) {
    return JFS.command("mount", "--cache-dir", rig.folder(), url, mountPoint);
  }

  private String redis(Object... command) {
    return Command.of("redis-cli", "-u", metaUrl, command).output();
  }

  private void assertRefused(Command command, String cause) throws IOException {
    Command.Result result = command.run();

    assertThat(result.exitCode()).as(result.text()).isNotZero();
    assertThat(result.text())
        .hasLineCount(1)
        .containsIgnoringCase(cause)
        .doesNotContain(WRONG_SECRET, "Exception");
    assertThat(Files.readString(Path.of("/proc/self/mountinfo")))
        .doesNotContain(" " + mountPoint + " ");
  }
}
