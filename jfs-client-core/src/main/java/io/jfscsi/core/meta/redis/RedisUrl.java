package io.jfscsi.core.meta.redis;

import io.jfscsi.core.Confinement;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.UrlText;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.options.OptionValues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import redis.clients.jedis.HostAndPort;

/**
 * A metadata URL for Redis.
 *
 * @param hosts servers, or sentinels if there is a {@code master}; empty for a Unix socket
 * @param query by names with underscores
 */
record RedisUrl(
    String scheme,
    String user,
    String password,
    List<HostAndPort> hosts,
    String master,
    String socket,
    int database,
    Map<String, String> query) {
  private static final Pattern HOST =
      Pattern.compile("(?:\\[([\\w:.%]+)]|([\\w.-]+))(?::(\\d{1,5}))?");
  private static final Set<String> HONOURED =
      Set.of(
          "db",
          "read_timeout",
          "dial_timeout",
          "min_retry_backoff",
          "max_retry_backoff",
          "tls_cert_file",
          "tls_key_file",
          "tls_ca_cert_file",
          "tls_server_name",
          "insecure_skip_verify",
          "skip_verify",
          "client_name");

  /** These tune JuiceFS's connection pool and cache, and cannot change a result. */
  private static final Pattern IGNORED =
      Pattern.compile(
          "write_timeout|route_read|client_cache(_size|_expire|_preload)?|protocol|max_retries|pool_(size|fifo|timeout)|(min_idle|max_idle|max_active)_conns|max_concurrent_dials|conn_max_(idle_time|lifetime|lifetime_jitter)|idle_timeout|max_conn_age");

  static RedisUrl parse(String url, EngineOptions options) throws FsException {
    boolean bare = !url.matches("(?s)\\w+://.*");
    String scheme = bare ? "redis" : url.substring(0, url.indexOf(':')).toLowerCase(Locale.ROOT);
    String rest = bare ? url : url.substring(url.indexOf(':') + 3);
    // The last '@', because people leave that character unescaped in passwords.
    int at = rest.lastIndexOf('@');
    String[] credentials = rest.substring(0, Math.max(at, 0)).split(":", 2);
    String password = credentials.length > 1 ? UrlText.unescape(credentials[1]) : "";
    if (password.isEmpty()) {
      password = options.environment().getOrDefault("REDIS_PASSWORD", "");
    }
    if (password.isEmpty()) {
      password = options.password();
    }
    Redaction.hide(password);
    String user = UrlText.unescape(credentials[0]);
    String[] placeAndQuery = rest.substring(at + 1).split("\\?", 2);
    Map<String, String> query = placeAndQuery.length > 1 ? query(placeAndQuery[1]) : Map.of();
    if (scheme.equals("unix")) {
      Confinement.refuse(options.environment(), "a Unix socket");
      return new RedisUrl(
          scheme,
          user,
          password,
          List.of(),
          "",
          placeAndQuery[0],
          database(query.getOrDefault("db", "")),
          query);
    }
    String[] hostsAndPath = placeAndQuery[0].split("/", 2);
    String hosts = hostsAndPath[0];
    int comma = hosts.indexOf(',');
    String master =
        comma >= 0 && comma < hosts.indexOf(':') ? hosts.substring(0, comma).strip() : "";
    int database =
        database(query.getOrDefault("db", hostsAndPath.length > 1 ? hostsAndPath[1] : ""));
    return new RedisUrl(
        scheme,
        user,
        password,
        hosts(master.isEmpty() ? hosts : hosts.substring(comma + 1)),
        master,
        "",
        database,
        query);
  }

  /** A host without a port takes that of the next one. */
  private static List<HostAndPort> hosts(String text) throws FsException {
    var hosts = new ArrayList<HostAndPort>();
    int port = 6379;
    for (String host : Arrays.asList(text.split(",", -1)).reversed()) {
      Matcher parts = HOST.matcher(host.strip());
      // The text is not repeated: with its '@' forgotten, it is a password.
      if (!parts.matches()
          || (parts.group(3) != null && Integer.parseInt(parts.group(3)) > 65535)) {
        throw new FsException(
            Errno.EINVAL,
            "the metadata URL has no valid host and port; it should look like redis://:password@host:6379/1");
      }
      port = parts.group(3) == null ? port : Integer.parseInt(parts.group(3));
      hosts.addFirst(
          new HostAndPort(Objects.requireNonNullElse(parts.group(1), parts.group(2)), port));
    }
    return hosts;
  }

  private static int database(String text) throws FsException {
    if (!text.matches("\\d{0,9}/?")) {
      throw new FsException(
          Errno.EINVAL,
          "the database in the metadata URL must be a number, as in redis://host:6379/1");
    }
    return Integer.parseInt("0" + text.replace("/", ""));
  }

  private static Map<String, String> query(String text) throws FsException {
    var query = new HashMap<String, String>();
    for (String pair : text.split("&", -1)) {
      String[] parts = pair.split("=", 2);
      String name = parts[0].replace('-', '_');
      if (HONOURED.contains(name)) {
        query.put(name, parts.length > 1 ? UrlText.unescape(parts[1]) : "");
      } else if (!pair.isEmpty() && !IGNORED.matcher(name).matches()) {
        throw new FsException(
            Errno.EINVAL, "the metadata URL has the unknown option '" + parts[0] + "'");
      }
    }
    return query;
  }

  String option(String name) {
    return query.getOrDefault(name, "");
  }

  Duration duration(String name, Duration otherwise) throws FsException {
    try {
      Duration given = option(name).isEmpty() ? otherwise : OptionValues.duration(option(name));
      return given.isZero() ? otherwise : given;
    } catch (picocli.CommandLine.TypeConversionException e) {
      throw new FsException(Errno.EINVAL, name + " in the metadata URL: " + e.getMessage(), e);
    }
  }

  /** The URL without credentials and options. */
  @Override
  public String toString() {
    String servers = hosts.stream().map(HostAndPort::toString).collect(Collectors.joining(","));
    return scheme
        + "://"
        + (socket.isEmpty()
            ? (master.isEmpty() ? "" : master + ",") + servers + "/"
            : socket + "?db=")
        + database;
  }
}
