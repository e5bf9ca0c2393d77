package io.jfscsi.core.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.jfscsi.core.store.http.HttpListener;
import io.jfscsi.core.store.http.HttpOrigin;
import io.jfscsi.core.store.http.Request;
import io.jfscsi.core.store.http.Response;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.http.message.BasicClassicHttpResponse;
import org.junit.jupiter.api.Test;

/**
 * Prints the CPU time of requests to MinIO, and of the cache group's transport beside the JDK's. It
 * runs only when named: {@code ./dev test -Dtest=StoreBenchmark}.
 */
class StoreBenchmark {
  private static final int SMALL = 4 << 10;
  private static final int LARGE = 4 << 20;
  private static final InetSocketAddress LOOPBACK =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  private interface Step {
    void run() throws Exception;
  }

  /** In a JVM of its own, because the tests' JVM has no optimizing compiler. */
  @Test
  void measure() throws Exception {
    Process child =
        new ProcessBuilder(
                ProcessHandle.current().info().command().orElseThrow(),
                "-XX:+UseSerialGC",
                "-Dsun.net.httpserver.nodelay=true",
                "-cp",
                System.getProperty("java.class.path"),
                StoreBenchmark.class.getName(),
                MinioServer.shared().newBucketUrl())
            .redirectErrorStream(true)
            .start();
    child.getInputStream().transferTo(System.out);
    assertThat(child.waitFor()).isZero();
  }

  static void main(String[] arguments) throws Exception {
    try (ObjectStore store =
        ObjectStores.open(MinioServer.setting("s3", arguments[0]), StoreOptions.defaults())) {
      store.createBucket();
      for (int size : List.of(SMALL, LARGE)) {
        MemorySegment data = Samples.offHeap(Samples.random(1, size));
        report("S3 PUT", size, () -> store.put("key", data, 0));
        report("S3 GET", size, () -> store.get("key", data, _ -> {}));
        overOurTransport(data);
        overTheJdks(Samples.random(1, size));
      }
    }
  }

  private static void overOurTransport(MemorySegment data) throws Exception {
    MemorySegment into = Arena.ofAuto().allocate(data.byteSize());
    Duration minute = Duration.ofMinutes(1);
    var get = new Request(new BasicClassicHttpRequest("GET", "/"), Request.NO_BODY, minute, minute);
    try (var server =
            new HttpListener(
                LOOPBACK, (_, reply) -> reply.send(new BasicClassicHttpResponse(200), data));
        var client = new HttpOrigin(LOOPBACK.getHostString(), server.port())) {
      report(
          "HttpCore, both ends",
          (int) data.byteSize(),
          () -> {
            try (Response response = client.send(get)) {
              response.read(into, _ -> {});
            }
          });
    }
  }

  private static void overTheJdks(byte[] data) throws Exception {
    HttpServer server =
        HttpServer.create(
            LOOPBACK,
            0,
            "/",
            exchange -> {
              try (exchange) {
                exchange.sendResponseHeaders(200, data.length);
                exchange.getResponseBody().write(data);
              }
            });
    server.start();
    HttpRequest get =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + server.getAddress().getPort()))
            .version(HttpClient.Version.HTTP_1_1)
            .build();
    try (HttpClient client = HttpClient.newHttpClient()) {
      report(
          "JDK HTTP, both ends",
          data.length,
          () -> client.send(get, HttpResponse.BodyHandlers.discarding()));
    } finally {
      server.stop(0);
    }
  }

  /** The first of two equal rounds warms up. */
  private static void report(String name, int size, Step step) throws Exception {
    int count = size == SMALL ? 3000 : 64;
    long nanos = 0;
    for (int round = 0; round < 2; round++) {
      long before = cpuNanos();
      for (int i = 0; i < count; i++) {
        step.run();
      }
      nanos = cpuNanos() - before;
    }
    System.out.printf("%-20s %5d KiB %8.3f ms of CPU%n", name, size >> 10, nanos / 1e6 / count);
  }

  /** Of all Java threads, which leaves out the compilers. */
  private static long cpuNanos() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    return Arrays.stream(threads.getAllThreadIds()).map(threads::getThreadCpuTime).sum();
  }
}
