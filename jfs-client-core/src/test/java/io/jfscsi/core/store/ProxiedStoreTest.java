package io.jfscsi.core.store;

import static io.jfscsi.core.testing.Samples.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.store.http.HttpProxy;
import io.jfscsi.core.testing.Certificates;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.core.tls.TlsContexts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import javax.net.ServerSocketFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Only the proxy knows where {@code store.test} is. */
class ProxiedStoreTest {
  private static final String LOGIN = "user:p@ss word";

  @TempDir static Path folder;
  @AutoClose static ServerProcess secureMinio;
  private static Certificates tls;
  private static int securePort;

  @BeforeAll
  static void startMinio() throws Exception {
    tls = Certificates.createIn(Files.createDirectory(folder.resolve("pem")));
    securePort = ServerProcess.freePort();
    secureMinio = MinioServer.launchWithTls(folder, securePort, tls);
  }

  private static void roundTrip(String bucket, Map<String, String> environment) throws FsException {
    StoreOptions options =
        StoreOptions.defaults().withPatience(Duration.ofMinutes(1), Duration.ZERO);
    try (ObjectStore store =
        ObjectStores.open(
            MinioServer.setting("s3", bucket), options.withEnvironment(environment))) {
      byte[] data = Samples.random(1, 200_000);
      store.createBucket();
      store.put("a key", Samples.offHeap(data), 0);
      assertThat(store.get("a key")).isEqualTo(data);
    }
  }

  private static String secureBucket(String name) {
    return "https://store.test/" + name + "?ca-certs=" + tls.authority();
  }

  @Test
  void plainRequestsNameTheWholeUrl() throws Exception {
    try (var proxy =
        new ForwardProxy(MinioServer.shared().port(), LOGIN, ServerSocketFactory.getDefault())) {
      roundTrip("http://store.test/proxied", Map.of("http_proxy", LOGIN + "@" + proxy.address()));

      assertThat(proxy.requests()).contains("GET http://store.test/proxied/demo/a%20key");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void tlsIsTunnelledAndChecksTheStoresName(String scheme) throws Exception {
    ServerSocketFactory sockets =
        scheme.equals("http")
            ? ServerSocketFactory.getDefault()
            : TlsContexts.create(
                    false, null, tls.certificate().toString(), tls.key().toString(), Map.of())
                .getServerSocketFactory();
    try (var proxy = new ForwardProxy(securePort, LOGIN, sockets)) {
      Map<String, String> environment =
          Map.of(
              "HTTPS_PROXY",
              scheme + "://user:p%40ss%20word@" + proxy.address() + "/",
              "SSL_CERT_FILE",
              tls.authority().toString());

      roundTrip(secureBucket("over-" + scheme), environment);

      assertThat(proxy.requests()).containsOnly("CONNECT store.test:443");
      assertFails(
          Errno.EINVAL,
          "other.test",
          () -> roundTrip(secureBucket("bucket").replace("store.test", "other.test"), environment));
    }
  }

  @Test
  void aProxyThatRefusesOrIsAbsentIsNamed() throws Exception {
    try (var proxy = new ForwardProxy(securePort, LOGIN, ServerSocketFactory.getDefault())) {
      String wrong = "http://user:wrong@" + proxy.address();
      assertFails(
          Errno.EIO,
          "password in the proxy's URL",
          () -> roundTrip("http://store.test/bucket", Map.of("HTTP_PROXY", wrong)));
      assertFails(
          Errno.EIO,
          proxy.address() + ": HTTP 407",
          () -> roundTrip(secureBucket("bucket"), Map.of("HTTPS_PROXY", wrong)));
    }
    String absent = "127.0.0.1:" + ServerProcess.freePort();
    assertFails(
        Errno.EIO,
        "the proxy " + absent,
        () -> roundTrip("http://store.test/bucket", Map.of("HTTP_PROXY", absent)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"socks5://user:secret@proxy:1080", "http://proxy:99999", "http://", "proxy:port"})
  void anUnusableProxyIsRefused(String url) {
    assertFails(
        Errno.EINVAL,
        "HTTP_PROXY must look like",
        () -> HttpProxy.to(false, "store.test", 80, Map.of("HTTP_PROXY", url)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                     | s3.corp.test | false
          ''                     | localhost    | true
          ''                     | 127.0.0.2    | true
          ''                     | ::1          | true
          *                      | 10.1.2.3     | true
          a.test, CORP.test      | s3.corp.test | true
          corp.test              | corp.test    | true
          corp.test              | mycorp.test  | false
          .corp.test             | corp.test    | false
          *.corp.test            | s3.corp.test | true
          corp.test:9000         | s3.corp.test | true
          corp.test:443          | s3.corp.test | false
          10.1.2.3               | 10.1.2.3     | true
          2.3                    | 10.1.2.3     | false
          10.0.0.0/15            | 10.1.2.3     | true
          10.0.0.0/16,fd00::/8,, | 10.1.2.3     | false
          fd00::/8               | fd12::1      | true
          [fd12::1]:9000         | fd12::1      | true
          """)
  void someHostsAreReachedDirectly(String exemptions, String host, boolean direct)
      throws FsException {
    assertThat(
            HttpProxy.to(
                    true, host, 9000, Map.of("HTTPS_PROXY", "proxy:3128", "no_proxy", exemptions))
                == null)
        .isEqualTo(direct);
  }
}
