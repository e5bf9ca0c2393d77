package io.jfscsi.core.meta.redis;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.HostAndPort;

/** Finds the server that holds the volume, directly or through Sentinel or Cluster, and logs in. */
final class Dialer {
  private static final Logger LOG = LoggerFactory.getLogger(Dialer.class);
  private static final int MAX_REDIRECTS = 5;
  private static final int MAX_CANDIDATES = 100;
  private static final HostAndPort UNIX_SOCKET = new HostAndPort("", 0);

  /**
   * A connection that is ready for commands.
   *
   * @param prefix what every key starts with
   * @param runId names the server's process
   * @param evictionPolicy the server's, after an attempt to turn eviction off
   */
  record Server(Wire wire, HostAndPort host, String prefix, String runId, String evictionPolicy) {}

  private interface Attempt<T> {
    T on(HostAndPort host) throws IOException, FsException;
  }

  private final RedisUrl url;
  private final String sentinelPassword;
  private final Duration dialTimeout;
  private final Duration readTimeout;
  private final @Nullable Tls tls;

  /** The one that answered last comes first. A cluster's members may outlive those in the URL. */
  private volatile List<HostAndPort> candidates;

  Dialer(RedisUrl url, EngineOptions options) throws FsException {
    this.url = url;
    sentinelPassword = options.environment().getOrDefault("SENTINEL_PASSWORD", "");
    dialTimeout = url.duration("dial_timeout", Duration.ofSeconds(5));
    readTimeout = url.duration("read_timeout", Duration.ofSeconds(30));
    tls = url.scheme().equals("rediss") ? new Tls(url, options.environment()) : null;
    candidates = url.hosts().isEmpty() ? List.of(UNIX_SOCKET) : url.hosts();
  }

  /** An IOException may pass; an FsException will not. */
  Server dial() throws IOException, FsException {
    if (!url.master().isEmpty()) {
      return greet(primary(), 0);
    }
    Server server = firstToAnswer(host -> greet(host, 0));
    prefer(server.host());
    return server;
  }

  /** A second connection to the same process. */
  Wire another(Server server) throws IOException, FsException {
    Server second = greet(server.host(), 0);
    if (!second.runId().equals(server.runId())) {
      second.wire().close();
      server.wire().close();
      throw new IOException("another server has taken over");
    }
    return second.wire();
  }

  /** A connection to a sentinel that knows the primary. */
  Wire sentinel() throws IOException, FsException {
    return firstToAnswer(host -> {
      Wire wire = connect(host, dialTimeout);
      try {
        askForPrimary(wire, host);
        return wire;
      } catch (IOException | FsException e) {
        wire.close();
        throw e;
      }
    });
  }

  HostAndPort primary() throws IOException, FsException {
    return firstToAnswer(host -> {
      try (Wire wire = connect(host, dialTimeout)) {
        return askForPrimary(wire, host);
      }
    });
  }

  private <T> T firstToAnswer(Attempt<T> attempt) throws IOException, FsException {
    var failure = new IOException("no server is named");
    for (HostAndPort host : candidates) {
      try {
        T answer = attempt.on(host);
        prefer(host);
        return answer;
      } catch (IOException e) {
        failure = e;
      }
    }
    throw failure;
  }

  private synchronized void prefer(HostAndPort host) {
    candidates =
        Stream.concat(Stream.of(host), candidates.stream())
            .distinct()
            .limit(MAX_CANDIDATES)
            .toList();
  }

  private Wire connect(HostAndPort host, Duration timeout) throws IOException {
    if (host.equals(UNIX_SOCKET)) {
      var channel = SocketChannel.open(UnixDomainSocketAddress.of(url.socket()));
      return new Wire(
          channel, Channels.newInputStream(channel), Channels.newOutputStream(channel), timeout);
    }
    var plain = new Socket(Proxy.NO_PROXY);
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

  private HostAndPort askForPrimary(Wire wire, HostAndPort sentinel)
      throws IOException, FsException {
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
          ("the sentinel " + sentinel + " knows no master '" + url.master() + "' " + reply.error())
              .strip());
    }
    return new HostAndPort(address.get(0).text(), (int) address.get(1).number());
  }

  /** A server that accepts connections and then says nothing gets only the dial timeout. */
  private List<Reply> logIn(Wire wire, String user, String password, Command... then)
      throws IOException, FsException {
    var commands = new ArrayList<>(List.of(then));
    if (!password.isEmpty()) {
      commands.addFirst(
          user.isEmpty() ? Command.of("AUTH", password) : Command.of("AUTH", user, password));
    }
    Future<?> deadline = wire.closeAfter(dialTimeout);
    List<Reply> replies = wire.exchange(commands);
    deadline.cancel(false);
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

  private Server greet(HostAndPort host, int redirects) throws IOException, FsException {
    String prefix = "{" + url.database() + "}";
    String name = url.option("client_name");
    Wire wire = connect(host, readTimeout);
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
      String probe = replies.get(2).error();
      if (probe.startsWith("MOVED") && redirects < MAX_REDIRECTS) {
        wire.close();
        HostAndPort owner = HostAndPort.from(probe.substring(probe.lastIndexOf(' ') + 1));
        return greet(
            owner.getHost().isEmpty() ? new HostAndPort(host.getHost(), owner.getPort()) : owner,
            redirects + 1);
      }
      if (Link.PASSING.matcher(probe).matches()) {
        throw new IOException(probe);
      }
      Map<String, String> info = info(replies.getFirst());
      boolean cluster =
          "1".equals(info.get("cluster_enabled"))
              || replies.get(1).error().contains("cluster mode");
      if (!cluster && url.database() != 0 && !replies.get(1).error().isEmpty()) {
        throw new FsException(
            Errno.EINVAL, "Redis at " + url + " refused that database: " + replies.get(1).error());
      }
      return new Server(
          wire,
          host,
          cluster ? prefix : "",
          info.getOrDefault("run_id", "unknown"),
          forbidEviction(wire, info.getOrDefault("maxmemory_policy", "noeviction")));
    } catch (IOException | FsException | RuntimeException e) {
      wire.close();
      throw e;
    }
  }

  private Map<String, String> info(Reply reply) throws IOException, FsException {
    var info = new HashMap<String, String>();
    reply
        .text()
        .lines()
        .map(line -> line.split(":", 2))
        .filter(parts -> parts.length == 2)
        .forEach(parts -> info.put(parts[0], parts[1]));
    if (!url.master().isEmpty() && "slave".equals(info.get("role"))) {
      throw new IOException("the sentinels name a server that is not yet the master");
    }
    if ("sentinel".equals(info.get("redis_mode"))) {
      throw new FsException(
          Errno.EINVAL,
          url + " is a sentinel; name the master first, as in redis://master,host:26379/1");
    }
    return info;
  }

  private String forbidEviction(Wire wire, String policy) throws IOException {
    if (policy.equals("noeviction")) {
      return policy;
    }
    boolean changed =
        wire.exchange(List.of(Command.of("CONFIG", "SET", "maxmemory-policy", "noeviction")))
            .getFirst()
            .error()
            .isEmpty();
    if (changed) {
      LOG.warn(
          "changed the maxmemory-policy of {} from {} to noeviction; set that in its configuration too",
          url,
          policy);
    }
    return changed ? "noeviction" : policy;
  }
}
