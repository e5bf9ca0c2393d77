package io.jfscsi.core.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;

/** A real {@code redis-server} on a loopback port. */
public final class RedisServer implements AutoCloseable {
  private static final int DATABASES = 4096;
  private static RedisServer shared;

  private final Path folder = ServerProcess.scratchFolder("redis");
  private final int port = ServerProcess.freePort();
  private final AtomicInteger databases = new AtomicInteger();
  private ServerProcess process;

  private RedisServer(Function<Path, List<String>> configuration) {
    var lines =
        new ArrayList<>(
            List.of("bind 127.0.0.1", "port " + port, "save \"\"", "databases " + DATABASES));
    lines.addAll(configuration.apply(folder));
    try {
      Files.write(folder.resolve("redis.conf"), lines);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    resume();
  }

  /** A server of the caller's own, with further lines of {@code redis.conf}. */
  public static RedisServer start(String... configuration) {
    return new RedisServer(_ -> List.of(configuration));
  }

  /** One that keeps every acknowledged write through {@link #stop}. */
  public static RedisServer durable() {
    return start("appendonly yes", "appendfsync no");
  }

  /** One that also listens on {@link #socket}. */
  public static RedisServer withUnixSocket() {
    return new RedisServer(folder -> List.of("unixsocket " + folder.resolve("redis.sock")));
  }

  /**
   * One that also speaks TLS on another port, as 127.0.0.1, and may ask clients for a certificate.
   */
  public static RedisServer withTls(int tlsPort, Certificates certificates, boolean mutual) {
    return start(
        "tls-port " + tlsPort,
        "tls-cert-file " + certificates.certificate(),
        "tls-key-file " + certificates.key(),
        "tls-ca-cert-file " + certificates.authority(),
        "tls-auth-clients " + (mutual ? "yes" : "no"));
  }

  /** One server for all tests of this JVM. Do not stop or close it; use {@link #newUrl}. */
  public static synchronized RedisServer shared() {
    if (shared == null) {
      shared = start();
      Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
    }
    return shared;
  }

  public int port() {
    return port;
  }

  public long pid() {
    return process.pid();
  }

  public Path socket() {
    return folder.resolve("redis.sock");
  }

  /** The URL of a database that nobody has used yet. */
  public String newUrl() {
    return newUrl(port);
  }

  /** The same, through a proxy on another loopback port. */
  public String newUrl(int proxyPort) {
    return "redis://127.0.0.1:" + proxyPort + "/" + databases.incrementAndGet();
  }

  /** A plain connection to database 0, for the caller to close. */
  public Jedis connect() {
    return connect(port);
  }

  /** The same, through a proxy on another loopback port. */
  public Jedis connect(int proxyPort) {
    return new Jedis(
        "127.0.0.1",
        proxyPort,
        DefaultJedisClientConfig.builder().serverDefaultProtocol().timeoutMillis(60_000).build());
  }

  /** A plain connection to the database of a URL from {@link #newUrl}. */
  public Jedis connect(String url) {
    Jedis redis = connect();
    redis.select(Integer.parseInt(URI.create(url).getPath().substring(1)));
    return redis;
  }

  /** Kills the server and keeps its files. */
  public void stop() {
    process.close();
  }

  /** Halts the server with its connections open, as if the network had swallowed it. */
  public void freeze() throws IOException, InterruptedException {
    if (new ProcessBuilder("sh", "-c", "kill -STOP " + pid()).start().waitFor() != 0) {
      throw new IOException("cannot freeze redis-server");
    }
  }

  /** Starts it again on the same port. */
  public void resume() {
    Path configuration = folder.resolve("redis.conf");
    var command = new ArrayList<>(List.of("redis-server", configuration.toString()));
    try {
      if (Files.readString(configuration).contains("sentinel monitor")) {
        command.add("--sentinel");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    process = new ServerProcess(folder, port, Map.of(), command);
  }

  @Override
  public void close() {
    stop();
    ServerProcess.deleteFolder(folder);
  }
}
