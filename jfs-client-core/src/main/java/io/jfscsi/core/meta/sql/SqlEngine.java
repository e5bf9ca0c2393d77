package io.jfscsi.core.meta.sql;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Watcher;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Acl;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores records in SQLite, PostgreSQL, MySQL or MariaDB. */
public final class SqlEngine implements Engine {
  private static final Logger LOG = LoggerFactory.getLogger(SqlEngine.class);
  private static final Duration FOLD_DELAY = Duration.ofSeconds(1);
  private final Dialect dialect;
  private final Database database;
  private final Schema schema;
  private final Receipts receipts;
  private final Commits commits;
  private final ScheduledThreadPoolExecutor folder =
      new ScheduledThreadPoolExecutor(1, Thread.ofPlatform().name("sql-totals").daemon().factory());
  private final AtomicBoolean foldDue = new AtomicBoolean();

  private SqlEngine(SqlUrl url, EngineOptions options) throws FsException {
    dialect = url.dialect();
    database = new Database(url, dialect, options);
    schema = new Schema(dialect, database);
    receipts = new Receipts(dialect, database);
    commits = new Commits(dialect, database, receipts);
  }

  /**
   * Connects. A SQLite file that does not exist reads as empty, and only {@link #prepare} makes it.
   */
  public static SqlEngine open(String url, EngineOptions options) throws FsException {
    var engine = new SqlEngine(new SqlUrl(url, options), options);
    try {
      if (engine.dialect.mayExist()) {
        engine.database.read(_ -> true);
      }
    } catch (FsException e) {
      engine.close();
      throw e;
    }
    return engine;
  }

  @Override
  public Values read(Collection<? extends Query<?>> queries) throws FsException {
    try {
      return database.read(link -> {
        Reads reads = reads(queries);
        link.snapshot(reads.statements());
        return reads.values();
      });
    } catch (FsException e) {
      requireNoTables(e);
      return reads(queries).values();
    }
  }

  private Reads reads(Collection<? extends Query<?>> queries) {
    Reads reads = Reads.plain(dialect);
    queries.forEach(reads::add);
    return reads;
  }

  @Override
  public <K extends Key<V>, V> Page<K, V> scan(Group<K, V> group, Bytes cursor, int limit)
      throws FsException {
    return database.read(link -> Scans.page(link, dialect, group, cursor, limit));
  }

  /** A database without our tables holds no records. Any other failure stands. */
  private void requireNoTables(FsException failure) throws FsException {
    boolean unexplained =
        failure.getCause() instanceof SQLException cause && database.classify(cause) == Fault.OTHER;
    if (dialect.mayExist() && (!unexplained || schema.exists())) {
      throw failure;
    }
  }

  @Override
  public Outcome commit(Commit commit) throws FsException {
    Outcome outcome = commits.apply(commit);
    if (!dialect.isEmbedded()
        && commit.writes().stream().anyMatch(SqlEngine::addsToTotal)
        && !foldDue.getAndSet(true)) {
      try {
        var _ = folder.schedule(this::foldTotals, FOLD_DELAY.toMillis(), TimeUnit.MILLISECONDS);
      } catch (RejectedExecutionException closing) {
        // The next client's fold takes these parts along.
      }
    }
    return outcome;
  }

  private static boolean addsToTotal(Write write) {
    return write instanceof Write.Add(Key.Count(Counter counter), long _)
        && Counters.TOTALS.contains(counter);
  }

  private void foldTotals() {
    if (foldDue.getAndSet(false)) {
      try {
        for (Counter total : Counters.TOTALS) {
          database.write(link -> {
            new Counters(dialect).fold(link, total);
            return true;
          });
        }
      } catch (FsException e) {
        LOG.debug("the totals stay in parts for now: {}", e.getMessage());
      }
    }
  }

  @Override
  public long takeIds(Counter counter, long count) throws FsException {
    var key = new Key.Count(counter);
    var applied = (Outcome.Applied) commit(Commit.of(new Write.Add(key, count)));
    return Objects.requireNonNull(applied.results().get(key));
  }

  @Override
  public int addAcl(Acl rule) throws FsException {
    List<String> columns = Layout.ACL.valueColumns();
    Sql insert =
        Sql.bound(
            "INSERT INTO "
                + dialect.name(Table.ACL)
                + " ("
                + String.join(",", columns)
                + ") VALUES "
                + Sql.tuple(columns.size()),
            Layout.ACL.encode().apply(rule));
    var id = new AtomicInteger();
    database.write(
        List.of(insert, Sql.of(dialect.lastRowNumber()).forEachRow(row -> id.set(row.small()))));
    return id.get();
  }

  @Override
  public Map<Integer, Long> fence(long session, int epoch) throws FsException {
    return receipts.fence(session, epoch);
  }

  @Override
  public void keepReceipts(long session, Duration time) throws FsException {
    receipts.keep(session, time);
  }

  @Override
  public String incarnation() {
    return database.serverName();
  }

  @Override
  public void watch(Watcher watcher) {}

  @Override
  public boolean isEmpty() throws FsException {
    return schema.isEmpty();
  }

  @Override
  public void prepare() throws FsException {
    schema.prepare();
  }

  @Override
  public void destroy() throws FsException {
    schema.drop();
  }

  @Override
  public String address() {
    return dialect.address();
  }

  @Override
  public void close() {
    database.stopRetrying();
    folder.shutdownNow();
    foldTotals();
    database.close();
  }
}
