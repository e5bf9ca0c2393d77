package io.jfscsi.core.store.s3;

import static io.jfscsi.core.testing.Samples.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.jfscsi.core.Errno;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Stores that differ from MinIO, played by a server that records what it is sent. */
class S3QuirksTest {
  private record Seen(String method, String uri, Headers headers, byte[] body) {}

  private record Answer(int status, String body, Map<String, String> headers) {
    Answer(int status, String body) {
      this(status, body, Map.of());
    }
  }

  private final List<Seen> seen = new CopyOnWriteArrayList<>();
  private volatile Function<Seen, Answer> behaviour = _ -> new Answer(200, "");
  private HttpServer server;
  private ObjectStore store;
  private String authority;

  @BeforeEach
  void start() throws Exception {
    server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", this::serve);
    server.start();
    authority = "127.0.0.1:" + server.getAddress().getPort();
    store =
        ObjectStores.open(
            MinioServer.setting("s3", "http://" + authority + "/data"),
            StoreOptions.defaults().withEnvironment(Map.of("AWS_REGION", "moon-1")));
  }

  @AfterEach
  void stop() {
    store.close();
    server.stop(0);
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      var request =
          new Seen(
              exchange.getRequestMethod(),
              exchange.getRequestURI().toString(),
              exchange.getRequestHeaders(),
              exchange.getRequestBody().readAllBytes());
      seen.add(request);
      Answer answer = behaviour.apply(request);
      answer.headers.forEach(exchange.getResponseHeaders()::add);
      exchange.sendResponseHeaders(answer.status, 0);
      exchange.getResponseBody().write(answer.body.getBytes(UTF_8));
    }
  }

  @Test
  void sendsAPlainBodyInPathStyleToTheGivenEndpoint() throws Exception {
    store.put("key", "123456789".getBytes(UTF_8));
    Seen put = seen.getFirst();
    assertThat(put.uri).isEqualTo("/data/demo/key");
    assertThat(put.body).asString(UTF_8).isEqualTo("123456789");
    assertThat(put.headers.getFirst("Host")).isEqualTo(authority);
    assertThat(put.headers.getFirst("Authorization")).contains("/moon-1/s3/");
    assertThat(put.headers.getFirst("x-amz-meta-crc32c")).isEqualTo(Long.toString(0xe3069283L));
    assertThat(put.headers.keySet())
        .noneMatch(name -> name.matches("(?i).*(encoding|checksum|trailer|expect).*"));
  }

  @Test
  void addsMd5ForAStoreThatInsists() throws Exception {
    behaviour = request -> new Answer(request.headers.containsKey("Content-MD5") ? 200 : 400, "");
    store.put("a", new byte[1]);
    store.put("b", new byte[1]);
    store.deleteAll(List.of("a", "b"));
    assertThat(seen).extracting(Seen::method).containsExactly("PUT", "PUT", "PUT", "POST");
  }

  @Test
  void deletesOneByOneWhereThereIsNoBatch() throws Exception {
    behaviour = request -> new Answer(request.method.equals("POST") ? 501 : 200, "");
    store.deleteAll(List.of("a", "b"));
    assertThat(seen).extracting(Seen::method).containsExactly("POST", "DELETE", "DELETE");
  }

  @Test
  void reportsAKeyThatABatchCouldNotDelete() {
    behaviour =
        _ ->
            new Answer(
                200,
                "<DeleteResult><Error><Key>demo/b</Key><Code>AccessDenied</Code></Error></DeleteResult>");
    assertFails(Errno.EACCES, "demo/b", () -> store.deleteAll(List.of("a", "b")));
  }

  @Test
  void findsARangeThatTheStoreIgnored() throws Exception {
    behaviour = _ -> new Answer(200, "0123456789");
    byte[] into = new byte[3];
    store.getRange("key", 5, MemorySegment.ofArray(into));
    assertThat(into).asString(UTF_8).isEqualTo("567");
  }

  @Test
  void refusesBytesThatDoNotMatchTheirChecksum() {
    behaviour =
        _ -> new Answer(200, "123456780", Map.of("x-amz-meta-crc32c", Long.toString(0xe3069283L)));
    assertFails(
        Errno.EIO, "checksum", () -> store.get("key", MemorySegment.ofArray(new byte[9]), _ -> {}));
  }

  @Test
  void retriesWhenThrottledButNotWhenFull() {
    behaviour = _ -> new Answer(seen.size() < 3 ? 503 : 507, "");
    assertFails(Errno.ENOSPC, "507", () -> store.put("key", new byte[1]));
    assertThat(seen).hasSize(3);
  }

  @Test
  void aThrottlingStoreHearsNoDeletionUntilAWriteIsThrough() throws Exception {
    var throttled = new AtomicBoolean(true);
    behaviour =
        _ ->
            throttled.get()
                ? new Answer(503, "<Error><Code>SlowDown</Code></Error>")
                : new Answer(200, "");
    Samples.inParallel(
        3,
        role -> {
          switch (role) {
            case 0 -> store.put("key", new byte[1]);
            case 1 -> {
              await().until(() -> seen.size() >= 2);
              store.deleteAll(List.of("a", "b"));
            }
            default -> {
              await().atMost(Duration.ofMinutes(1)).until(() -> seen.size() >= 6);
              throttled.set(false);
            }
          }
        });

    assertThat(seen).extracting(Seen::method).containsOnlyOnce("POST").endsWith("PUT", "POST");
  }

  @Test
  void signsForTheRegionThatTheStoreNames() throws Exception {
    behaviour =
        request ->
            request.headers.getFirst("Authorization").contains("/mars-2/")
                ? new Answer(200, "")
                : new Answer(
                    400,
                    "<Error><Code>AuthorizationHeaderMalformed</Code><Region>mars-2</Region></Error>");
    store.put("key", new byte[1]);
    assertThat(seen)
        .hasSize(2)
        .allMatch(request -> request.headers.getFirst("Host").equals(authority));
  }
}
