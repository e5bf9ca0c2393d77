package io.jfscsi.core.meta.sql;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.nio.BufferUnderflowException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lends pooled connections to work, and repeats work that met an outage or lost a race. */
final class Database implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Database.class);
  private static final int DEFAULT_CONNECTIONS = 16;
  private static final long MAX_PAUSE_NANOS = 500_000_000;

  /** A lost race is no outage, so it is retried even for a caller that wants to fail fast. */
  private static final Duration LEAST_RACE_BUDGET = Duration.ofSeconds(30);

  /** It may run several times, so it starts from nothing each time. */
  interface Work<T> {
    T run(Link link) throws SQLException, FsException;
  }

  private final Dialect dialect;
  private final EngineOptions options;
  private final HikariConfig config = new HikariConfig();
  private final Map<Connection, Link> links = new ConcurrentHashMap<>();

  /** SQLite makes a second writer sleep and poll; a lock wakes it at once. */
  private final ReentrantLock soleWriter = new ReentrantLock();

  private volatile @Nullable HikariDataSource pool;
  private volatile String serverName = "";
  private volatile boolean closed;

  Database(SqlUrl url, Dialect dialect, EngineOptions options) throws FsException {
    this.dialect = dialect;
    this.options = options;
    int most = url.number("max_open_conns", 0);
    config.setMaximumPoolSize(most == 0 ? DEFAULT_CONNECTIONS : most);
    config.setMinimumIdle(1);
    config.setIdleTimeout(Duration.ofSeconds(url.number("max_idle_time", 300)).toMillis());
    config.setMaxLifetime(Duration.ofSeconds(url.number("max_life_time", 0)).toMillis());
    config.setConnectionTimeout(Math.clamp(options.retryBudget().toMillis(), 250, 10_000));
    config.setPoolName("sql");
    dialect.configure(config);
  }

  String serverName() {
    return serverName;
  }

  <T> T write(Work<T> work) throws FsException {
    if (!dialect.isEmbedded()) {
      return read(work);
    }
    soleWriter.lock();
    try {
      return read(work);
    } finally {
      soleWriter.unlock();
    }
  }

  /** Runs statements that do no harm if run twice, in one transaction. */
  void write(List<Sql> statements) throws FsException {
    write(link -> {
      link.atomically(statements);
      return true;
    });
  }

  <T> T read(Work<T> work) throws FsException {
    long start = System.nanoTime();
    boolean replyLost = false;
    boolean interrupted = false;
    try {
      for (int attempt = 1; ; attempt++) {
        // Giving up on an interrupt would leave a commit's fate unknown.
        interrupted |= Thread.interrupted();
        try {
          return once(work);
        } catch (SQLException e) {
          Fault fault = classify(e);
          // A connection that died while idle says nothing of the server, so it earns one more try.
          boolean stale = attempt == 1 && fault == Fault.OUTAGE && pool != null;
          replyLost |= fault == Fault.OUTAGE && pool != null;
          if (closed || (!stale && System.nanoTime() - start >= budget(fault).toNanos())) {
            // Any other errno would tell the caller that nothing was applied.
            throw new FsException(
                replyLost ? Errno.EIO : fault.errno(), dialect.address() + ": " + describe(e), e);
          }
          if (fault == Fault.OUTAGE && attempt == 2) {
            LOG.warn("{}: {}; trying again", dialect.address(), describe(e));
          }
          LockSupport.parkNanos(
              ThreadLocalRandom.current()
                  .nextLong(Math.min(MAX_PAUSE_NANOS, 1_000_000L * attempt * attempt)));
        } catch (IllegalArgumentException | BufferUnderflowException e) {
          throw new FsException(Errno.EIO, dialect.address() + " holds a damaged record", e);
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Duration budget(Fault fault) {
    return switch (fault) {
      case RACE -> Collections.max(List.of(options.retryBudget(), LEAST_RACE_BUDGET));
      case OUTAGE -> pool != null || options.waitAtStart() ? options.retryBudget() : Duration.ZERO;
      default -> Duration.ZERO;
    };
  }

  Fault classify(SQLException error) {
    boolean noConnectionYet =
        error instanceof SQLTransientConnectionException
            && error.getErrorCode() == 0
            && error.getSQLState() == null;
    return noConnectionYet || error.getCause() instanceof InterruptedException
        ? Fault.OUTAGE
        : dialect.classify(error);
  }

  private static String describe(SQLException error) {
    // The pool's own message is only that it waited.
    Throwable telling =
        error instanceof SQLTransientConnectionException
                && error.getCause() instanceof SQLException cause
            ? cause
            : error;
    return Redaction.clean(String.valueOf(telling.getMessage()));
  }

  private <T> T once(Work<T> work) throws SQLException, FsException {
    HikariDataSource source = pool();
    try (Connection lent = source.getConnection()) {
      Link link = null;
      try {
        link = link(lent.unwrap(Connection.class));
        return work.run(link);
      } catch (SQLException | FsException | RuntimeException | Error e) {
        boolean broken = e instanceof SQLException error && classify(error) == Fault.OUTAGE;
        if (broken) {
          source.getHikariPoolMXBean().softEvictConnections();
        }
        if (broken || link == null || !rolledBack(link)) {
          source.evictConnection(lent);
        }
        throw e;
      }
    }
  }

  private static boolean rolledBack(Link link) {
    try {
      link.rollBack(List.of());
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  private Link link(Connection connection) throws SQLException {
    Link link = links.get(connection);
    if (link == null) {
      links.values().removeIf(Link::isClosed);
      link = new Link(connection, dialect);
      link.run(Sql.of(dialect.serverName()).forEachRow(row -> serverName = row.text()));
      links.put(connection, link);
    }
    return link;
  }

  private HikariDataSource pool() throws SQLException {
    HikariDataSource started = pool;
    return started != null ? started : start();
  }

  private synchronized HikariDataSource start() throws SQLException {
    if (closed) {
      throw new SQLException("the engine is closed");
    }
    if (pool == null) {
      try {
        pool = new HikariDataSource(config);
      } catch (HikariPool.PoolInitializationException e) {
        throw e.getCause() instanceof SQLException cause
            ? cause
            : new SQLException(e.getMessage(), e);
      }
    }
    return pool;
  }

  /** From now on, work gets one attempt. */
  void stopRetrying() {
    closed = true;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (pool != null) {
      pool.close();
    }
  }
}
