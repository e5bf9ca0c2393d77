package io.jfscsi.core.testing;

import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Setting;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;

/** A real MinIO on a loopback port. */
public final class MinioServer implements AutoCloseable {
  public static final String ACCESS_KEY = "test-access";
  public static final String SECRET_KEY = "test-secret-key";

  private static MinioServer shared;

  private final Path folder = ServerProcess.scratchFolder("minio");
  private final int port = ServerProcess.freePort();
  private final AtomicInteger buckets = new AtomicInteger();
  private ServerProcess process;

  private MinioServer() {}

  /** A server of the caller's own, which it may stop. */
  public static MinioServer start() {
    var server = new MinioServer();
    server.resume();
    return server;
  }

  /** One server for all tests of this JVM. Do not stop or close it. */
  public static synchronized MinioServer shared() {
    if (shared == null) {
      shared = start();
      Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
    }
    return shared;
  }

  /** The setting of a new volume with 4 MiB blocks in the given store. */
  public static Setting setting(String storage, String bucket) {
    return Setting.empty()
        .with(json -> {
          json.addProperty("Name", "demo");
          json.addProperty("UUID", UUID.randomUUID().toString());
          json.addProperty("Storage", storage);
          json.addProperty("Bucket", bucket);
          json.addProperty("BlockSize", 4096);
          json.addProperty("AccessKey", ACCESS_KEY);
          json.addProperty("SecretKey", SECRET_KEY);
        });
  }

  public int port() {
    return port;
  }

  public String endpoint() {
    return "http://127.0.0.1:" + port;
  }

  /** The URL of a bucket that nobody has used or created yet. */
  public String newBucketUrl() {
    return newBucketUrl(port);
  }

  /** The same, through a proxy on another loopback port. */
  public String newBucketUrl(int proxyPort) {
    return "http://127.0.0.1:" + proxyPort + "/bucket-" + buckets.incrementAndGet();
  }

  /** Kills the server and keeps its data. */
  public void stop() {
    process.close();
  }

  /** Starts it again on the same port. */
  public void resume() {
    process = launch(folder, port);
    await("MinIO")
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(this::ready);
  }

  /** A bare process that speaks TLS. */
  public static ServerProcess launchWithTls(Path folder, int port, Certificates tls)
      throws IOException {
    Path own = Files.createDirectories(folder.resolve(".minio/certs"));
    Files.copy(tls.certificate(), own.resolve("public.crt"));
    Files.copy(tls.key(), own.resolve("private.key"));
    return launch(folder, port);
  }

  private static ServerProcess launch(Path folder, int port) {
    return new ServerProcess(
        folder,
        port,
        Map.of(
            "MINIO_ROOT_USER",
            ACCESS_KEY,
            "MINIO_ROOT_PASSWORD",
            SECRET_KEY,
            "MINIO_BROWSER",
            "off",
            "MINIO_UPDATE",
            "off",
            "HOME",
            folder.toString()),
        List.of("minio", "server", "--quiet", "--address", "127.0.0.1:" + port, "data"));
  }

  private boolean ready() throws IOException {
    var probe =
        (HttpURLConnection)
            URI.create(endpoint() + "/minio/health/cluster").toURL().openConnection();
    try {
      return probe.getResponseCode() == HttpURLConnection.HTTP_OK;
    } finally {
      probe.disconnect();
    }
  }

  @Override
  public void close() {
    stop();
    ServerProcess.deleteFolder(folder);
  }
}
