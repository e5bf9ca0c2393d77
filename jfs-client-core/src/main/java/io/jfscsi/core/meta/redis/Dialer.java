package io.jfscsi.core.meta.redis;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.HostAndPort;

/** Finds the server that holds the volume, directly or through Sentinel or Cluster, and logs in. */
final class Dialer {
  private static final Logger LOG = LoggerFactory.getLogger(Dialer.class);
  private static final int MAX_REDIRECTS = 5;

  /**
   * A connection that is ready for commands.
   *
   * @param prefix what every key starts with
   * @param runId names the server's process
   */
  record Server(Wire wire, String prefix, String runId) {}

  private final RedisUrl url;
  private final String sentinelPassword;
  private final Duration dialTimeout;
  private final Duration readTimeout;
  private final @Nullable Tls tls;

  /** With the members that a cluster has pointed to, which may outlive those in the URL. */
  private final Set<HostAndPort> candidates = new java.util.concurrent.CopyOnWriteArraySet<>();

  Dialer(RedisUrl url, EngineOptions options) throws FsException {
    this.url = url;
    sentinelPassword = options.environment().getOrDefault("SENTINEL_PASSWORD", "");
    dialTimeout = url.duration("dial_timeout", Duration.ofSeconds(5));
    readTimeout = url.duration("read_timeout", Duration.ofSeconds(30));
    tls = url.scheme().equals("rediss") ? new Tls(url, options.environment()) : null;
    candidates.addAll(url.hosts());
  }

  /** An IOException may pass; an FsException will not. */
  Server dial() throws IOException, FsException {
    if (!url.socket().isEmpty()) {
      var channel = SocketChannel.open(UnixDomainSocketAddress.of(url.socket()));
      return greet(
          new Wire(
              channel,
              Channels.newInputStream(channel),
              Channels.newOutputStream(channel),
              readTimeout),
          0);
    }
    var failure = new IOException("no server is named");
    for (HostAndPort host : candidates) {
      try {
        return greet(connect(url.master().isEmpty() ? host : askSentinel(host), readTimeout), 0);
      } catch (IOException e) {
        failure = e;
      }
    }
    throw failure;
  }

  private Wire connect(HostAndPort host, Duration timeout) throws IOException {
    var plain = new Socket(java.net.Proxy.NO_PROXY);
    try {
      plain.setTcpNoDelay(true);
      plain.setKeepAlive(true);
      plain.connect(
          new InetSocketAddress(InetAddress.getByName(host.getHost()), host.getPort()),
          (int) dialTimeout.toMillis());
      Socket socket = tls == null ? plain : tls.secure(plain, host.getHost());
      return new Wire(plain, socket.getInputStream(), socket.getOutputStream(), timeout);
    } catch (IOException e) {
      plain.close();
      throw e;
    }
  }

  private HostAndPort askSentinel(HostAndPort sentinel) throws IOException, FsException {
    try (Wire wire = connect(sentinel, dialTimeout)) {
      Reply reply =
          logIn(
                  wire,
                  "",
                  sentinelPassword,
                  Command.of("SENTINEL", "get-master-addr-by-name", url.master()))
              .getFirst();
      List<Reply> address = reply.list();
      if (address.size() != 2) {
        throw new IOException(
            "the sentinel "
                + sentinel
                + " knows no master '"
                + url.master()
                + "' "
                + reply.error());
      }
      return new HostAndPort(address.get(0).text(), (int) address.get(1).number());
    }
  }

  private List<Reply> logIn(Wire wire, String user, String password, Command... then)
      throws IOException, FsException {
    var commands = new ArrayList<>(List.of(then));
    if (!password.isEmpty()) {
      commands.addFirst(
          user.isEmpty() ? Command.of("AUTH", password) : Command.of("AUTH", user, password));
    }
    List<Reply> replies = wire.exchange(commands);
    if (replies.stream()
        .anyMatch(reply -> reply.error().matches("(NOAUTH|WRONGPASS|ERR invalid password).*"))) {
      throw new FsException(
          Errno.EACCES,
          "Redis at "
              + url
              + (password.isEmpty() ? " needs a password" : " refused the user or password"));
    }
    return replies.subList(commands.size() - then.length, commands.size());
  }

  private Server greet(Wire wire, int redirects) throws IOException, FsException {
    String prefix = "{" + url.database() + "}";
    String name = url.option("client_name");
    try {
      List<Reply> replies =
          logIn(
              wire,
              url.user(),
              url.password(),
              Command.of("INFO"),
              Command.of("SELECT", url.database()),
              Command.of("EXISTS", prefix + "setting"),
              Command.of("CLIENT", "SETNAME", name.isEmpty() ? "jfs" : name));
      Map<String, String> info = new HashMap<>();
      replies
          .get(0)
          .text()
          .lines()
          .map(line -> line.split(":", 2))
          .filter(parts -> parts.length == 2)
          .forEach(parts -> info.put(parts[0], parts[1]));
      String probe = replies.get(2).error();
      if (probe.startsWith("MOVED") && redirects < MAX_REDIRECTS) {
        wire.close();
        HostAndPort owner = HostAndPort.from(probe.substring(probe.lastIndexOf(' ') + 1));
        candidates.add(owner);
        return greet(connect(owner, readTimeout), redirects + 1);
      }
      if (Link.PASSING.matcher(probe).matches()) {
        throw new IOException(probe);
      }
      if (!url.master().isEmpty() && "slave".equals(info.get("role"))) {
        throw new IOException("the sentinels name a server that is not yet the master");
      }
      if ("sentinel".equals(info.get("redis_mode"))) {
        throw new FsException(
            Errno.EINVAL,
            url + " is a sentinel; name the master first, as in redis://master,host:26379/1");
      }
      boolean cluster = "1".equals(info.get("cluster_enabled"));
      if (!cluster && url.database() != 0 && !replies.get(1).error().isEmpty()) {
        throw new FsException(
            Errno.EINVAL, "Redis at " + url + " refused that database: " + replies.get(1).error());
      }
      forbidEviction(wire, info.getOrDefault("maxmemory_policy", "noeviction"));
      return new Server(wire, cluster ? prefix : "", info.getOrDefault("run_id", "unknown"));
    } catch (IOException | FsException | RuntimeException e) {
      wire.close();
      throw e;
    }
  }

  private void forbidEviction(Wire wire, String policy) throws IOException {
    if (!policy.equals("noeviction")
        && !wire.exchange(List.of(Command.of("CONFIG", "SET", "maxmemory-policy", "noeviction")))
            .getFirst()
            .error()
            .isEmpty()) {
      LOG.warn(
          "Redis at {} has maxmemory-policy {} and may drop files when it is full; set it to noeviction",
          url,
          policy);
    }
  }
}
