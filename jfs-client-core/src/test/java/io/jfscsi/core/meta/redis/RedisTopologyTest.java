package io.jfscsi.core.meta.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.MetadataFixture;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.testing.Certificates;
import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.RedisCluster;
import io.jfscsi.core.testing.RedisSentinel;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.testing.ServerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

class RedisTopologyTest {
  private static final Key.Note NOTE = new Key.Note("a", "b");

  private static Engine open(String url) throws FsException {
    return Engines.open(url, EngineOptions.DEFAULTS);
  }

  private static void assertWorks(String url, Map<String, String> environment) throws FsException {
    try (Engine engine = Engines.open(url, EngineOptions.DEFAULTS.withEnvironment(environment))) {
      engine.commit(Commit.of(new Write.Put<>(NOTE, url)));
      assertThat(engine.get(NOTE)).isEqualTo(url);
    }
  }

  private static void assertRefused(String url, Errno errno, String cause) {
    assertThatThrownBy(() -> open(url))
        .hasMessageContaining(cause)
        .hasMessageNotContaining("s3cr")
        .isInstanceOfSatisfying(FsException.class, e -> assertThat(e.errno()).isEqualTo(errno));
  }

  @Test
  void aUnixSocketWorks() throws FsException {
    try (var server = RedisServer.withUnixSocket();
        Jedis redis = server.connect("redis://host/3")) {
      assertWorks("unix://" + server.socket() + "?db=3", Map.of());
      assertThat(redis.keys("*")).containsExactly("note:a");
    }
  }

  @Test
  void tlsChecksBothEnds(@TempDir Path folder) throws Exception {
    Certificates files = Certificates.createIn(folder);
    int port = ServerProcess.freePort();
    String identity =
        "rediss://127.0.0.1:%d/1?tls-cert-file=%s&tls-key-file=%s"
            .formatted(port, files.certificate(), files.key());
    String trust = "tls-ca-cert-file=" + files.authority();
    try (var _ = RedisServer.withTls(port, files, true)) {
      assertWorks(identity + "&" + trust, Map.of());
      assertWorks(identity + "&insecure-skip-verify=1", Map.of());
      assertRefused(identity + "&insecure-skip-verify=false", Errno.EIO, "certif");
      assertRefused(
          identity + "&" + trust + "&tls-server-name=other.invalid", Errno.EIO, "other.invalid");
      assertRefused("rediss://127.0.0.1:" + port + "/1?" + trust, Errno.EIO, "cannot reach");
    }
  }

  @Test
  void aPasswordComesFromTheUrlAsTypedOrFromTheEnvironment(@TempDir Path folder) throws Exception {
    String password = "s3cr@t/?+%:";
    try (var server = RedisServer.start("requirepass " + password)) {
      String host = "127.0.0.1:" + server.port();
      assertWorks("redis://:" + password + "@" + host + "/1", Map.of());
      assertWorks(" REDIS://default:s3cr%40t%2F%3F+%25%3A@" + host + "/1/\n", Map.of());
      assertWorks(host, Map.of("REDIS_PASSWORD", password));
      assertWorks(
          host,
          Map.of(
              "META_PASSWORD_FILE",
              Files.writeString(folder.resolve("password"), password + "\r\n").toString()));
      assertRefused(host, Errno.EACCES, "needs a password");
      assertRefused(":s3cr-wrong@" + host, Errno.EACCES, "refused the user or password");
      assertRefused(":" + password + "@" + host + "/99999", Errno.EINVAL, "refused that database");
      assertRefused(":" + password + "@" + host + "/one", Errno.EINVAL, "must be a number");
      assertRefused("redis://:s3cr" + host, Errno.EINVAL, "no valid host");
      assertRefused(host + "?colour=red", Errno.EINVAL, "colour");
    }
  }

  @Nested
  class OnACluster extends MetadataFixture {
    private final RedisCluster cluster = new RedisCluster();

    @Override
    protected String url() {
      return cluster.newUrl();
    }

    @AfterEach
    @Override
    protected void audit() throws FsException {
      try (cluster) {
        super.audit();
      }
    }

    @Test
    void aVolumeLivesInOneSlotAndFollowsItToAnotherNode() throws FsException {
      Metadata watching = client(connect(url), MetaOptions.defaults());
      long file = file(directory(TOP, "d"), "f");
      write(watching, file, 0, 10);
      meta.locks().flock(ROOT, file, 1, LockMode.READ, false);
      Engine idle = connect(url);
      try (Engine neighbour = open(cluster.newUrl())) {
        neighbour.destroy();
      }

      assertThat(cluster.moveSlotOf("{1}"))
          .contains("{1}setting", "{1}i1", "{1}lockf" + file)
          .allMatch(key -> key.startsWith("{1}"));

      assertThat(idle.isEmpty()).isFalse();
      write(watching, file, 10, 10);
      meta.close();
      assertThat(other.locks().flocksOn(file)).isEmpty();
      assertThat(attr(at("d/f")).length()).isEqualTo(20);
    }
  }

  @Nested
  class BehindSentinel extends MetadataFixture {
    private final RedisSentinel sentinel = new RedisSentinel();

    @Override
    protected String url() {
      return sentinel.url(1);
    }

    @AfterEach
    @Override
    protected void audit() throws FsException {
      try (sentinel) {
        super.audit();
      }
    }

    @Test
    void aSilentSentinelIsPassedOverAndMistakesAreNamed() throws FsException {
      try (var silent = new FaultProxy(sentinel.first().port())) {
        silent.stall();
        assertThat(
                connect(url.replace(",", ",127.0.0.1:" + silent.port() + ",") + "?dial_timeout=1s")
                    .isEmpty())
            .isFalse();
      }
      assertRefused(url.replace("mymaster", "other"), Errno.EIO, "knows no master 'other'");
      assertRefused(url.replace("mymaster,", ""), Errno.EINVAL, "is a sentinel");
    }

    @Test
    void aWriteToAFrozenPrimaryPausesAndResumesOnTheReplica() throws Exception {
      long file = file(TOP, "f");
      write(file, 0, 1);
      sentinel.awaitReplica();
      sentinel.first().freeze();
      together(List.of(() -> write(file, 1, 1), sentinel::failOver));
      assertThat(visible(file, 0)).hasSize(2);
      assertThat(attr(file).length()).isEqualTo(2);
    }

    @Test
    void afterAFailoverThatLosesWritesNoIdIsUsedTwice() throws FsException {
      long file = file(TOP, "kept");
      sentinel.awaitReplica();
      sentinel.stopReplicating();
      Metadata lost = client(connect(url), TOOL);
      long lostSlice = write(lost, file, 0, 1).id();
      long lostInode =
          lost.namespace().create(ROOT, TOP, name("lost"), NewNode.file(0644, 0)).inode();
      String before = engine.incarnation();

      sentinel.failOver();
      await().atMost(Duration.ofMinutes(1)).until(() -> !engine.incarnation().equals(before));

      Metadata fresh = client(connect(url), TOOL);
      assertThat(names(TOP)).containsExactly("kept");
      assertThat(fresh.session().id()).isGreaterThan(lost.session().id());
      assertThat(write(fresh, file, 0, 1).id()).isGreaterThan(lostSlice + 4096);
      assertThat(fresh.namespace().create(ROOT, TOP, name("new"), NewNode.file(0644, 0)).inode())
          .isGreaterThan(lostInode + 1024);
      write(file, 1, 1);
    }
  }
}
