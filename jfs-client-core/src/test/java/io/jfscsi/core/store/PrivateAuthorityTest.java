package io.jfscsi.core.store;

import static io.jfscsi.core.testing.Samples.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.testing.Certificates;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import io.jfscsi.core.testing.ServerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A MinIO whose certificate a private authority signed. */
class PrivateAuthorityTest {
  @TempDir static Path folder;
  @AutoClose static ServerProcess minio;
  private static Certificates tls;
  private static int port;

  @BeforeAll
  static void startMinio() throws Exception {
    tls = Certificates.createIn(Files.createDirectory(folder.resolve("pem")));

    port = ServerProcess.freePort();
    minio = MinioServer.launchWithTls(folder, port, tls);
  }

  private static void roundTrip(String host, String query, Map<String, String> environment)
      throws FsException {
    try (ObjectStore store =
        ObjectStores.open(
            MinioServer.setting("s3", "https://" + host + ":" + port + "/bucket" + query),
            StoreOptions.defaults().withEnvironment(environment))) {
      byte[] data = Samples.random(1, 200_000);
      store.createBucket();
      store.put("key", Samples.offHeap(data), 0);
      assertThat(store.get("key")).isEqualTo(data);
    }
  }

  @Test
  void trustsTheAuthorityThatTheUrlOrTheEnvironmentNames() throws Exception {
    String file = tls.authority().toString();
    roundTrip("127.0.0.1", "?ca-certs=" + file, Map.of());
    roundTrip("127.0.0.1", "", Map.of("AWS_CA_BUNDLE", file));
    roundTrip("127.0.0.1", "", Map.of("SSL_CERT_FILE", file));
    roundTrip("127.0.0.1", "", Map.of("SSL_CERT_DIR", tls.authority().getParent().toString()));
  }

  @Test
  void refusesAnUnknownAuthorityAndAnotherHostsCertificate() {
    assertFails(Errno.EINVAL, "ca-certs", () -> roundTrip("127.0.0.1", "", Map.of()));
    assertFails(
        Errno.EINVAL,
        "localhost",
        () -> roundTrip("localhost", "?ca-certs=" + tls.authority(), Map.of()));
  }

  @Test
  void skipsTheChecksWhenTold() throws Exception {
    roundTrip("localhost", "?tls-insecure-skip-verify=true", Map.of());
  }

  @Test
  void namesAFileThatItCannotRead() {
    assertFails(
        Errno.EINVAL,
        "missing.pem",
        () -> roundTrip("127.0.0.1", "?ca-certs=" + folder.resolve("missing.pem"), Map.of()));
  }
}
