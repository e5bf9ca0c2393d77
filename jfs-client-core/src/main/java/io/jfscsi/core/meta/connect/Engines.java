package io.jfscsi.core.meta.connect;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.redis.RedisEngine;
import io.jfscsi.core.meta.sql.SqlEngine;
import java.util.Locale;

/** Opens metadata engines by URL. */
public final class Engines {
  private Engines() {}

  /** The URL's scheme in lower case; {@code redis} if it has none. */
  public static String scheme(String url) {
    String text = url.strip();
    return text.matches("(?s)\\w+://.*")
        ? text.substring(0, text.indexOf(':')).toLowerCase(Locale.ROOT)
        : "redis";
  }

  /** For the CSI driver, any of whose nodes may mount a volume. */
  public static void requireShared(String url) throws FsException {
    if (scheme(url).startsWith("sqlite")) {
      throw onOneMachine("SQLite", "Redis, PostgreSQL or MySQL");
    }
  }

  /** The driver's refusal of something that only one machine can reach. */
  public static FsException onOneMachine(String what, String instead) {
    return new FsException(
        Errno.ENOTSUP,
        what
            + " lives on one machine's disk, so the controller and each node would see a different file system; use "
            + instead);
  }

  /** Connects, and fails with the cause if the engine is unreachable or refuses the credentials. */
  public static Engine open(String url, EngineOptions options) throws FsException {
    Redaction.hidePasswordOf(url);
    String scheme = scheme(url);
    return switch (scheme) {
      case "redis", "rediss", "unix" -> RedisEngine.open(url.strip(), options);
      case "sqlite3", "sqlite", "postgres", "postgresql", "mysql", "mariadb" ->
          SqlEngine.open(url.strip(), options);
      case "tikv", "etcd", "fdb", "badger", "memkv" ->
          throw new FsException(
              Errno.ENOTSUP,
              "the metadata engine '" + scheme + "' is not supported: use Redis or a SQL database");
      default ->
          throw new FsException(
              Errno.EINVAL,
              "'" + scheme + "' is not a metadata engine; a URL looks like redis://host:6379/1");
    };
  }
}
