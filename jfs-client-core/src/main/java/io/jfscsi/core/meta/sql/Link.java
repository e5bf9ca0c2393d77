package io.jfscsi.core.meta.sql;

import io.jfscsi.core.Bytes;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.StringJoiner;

/**
 * One connection, which runs a list of statements in one round trip. It stops at the first error.
 */
final class Link {
  // A longer list takes more trips, to stay within the drivers' and the servers' limits.
  private static final int STATEMENTS_PER_TRIP = 200;
  private static final int CELLS_PER_TRIP = 20_000;
  private static final int BYTES_PER_TRIP = 1 << 20;
  private static final int KEPT_STATEMENTS = 128;

  private final Connection connection;
  private final Dialect dialect;

  /** The servers' drivers keep prepared statements themselves; SQLite's does not. */
  private final LinkedHashMap<String, PreparedStatement> prepared =
      new LinkedHashMap<>(16, 0.75f, true);

  private boolean inTransaction;

  Link(Connection connection, Dialect dialect) {
    this.connection = connection;
    this.dialect = dialect;
  }

  void run(Sql statement) throws SQLException {
    run(List.of(statement));
  }

  void run(List<Sql> statements) throws SQLException {
    if (dialect.isEmbedded()) {
      for (Sql statement : statements) {
        runEmbedded(statement);
      }
      return;
    }
    int from = 0;
    int cells = 0;
    int bytes = 0;
    for (int next = 1; next <= statements.size(); next++) {
      for (Object cell : statements.get(next - 1).cells()) {
        cells++;
        bytes += cell instanceof Bytes blob ? blob.length() : 0;
      }
      if (next == statements.size()
          || next - from == STATEMENTS_PER_TRIP
          || cells > CELLS_PER_TRIP
          || bytes > BYTES_PER_TRIP) {
        send(statements.subList(from, next));
        from = next;
        cells = 0;
        bytes = 0;
      }
    }
  }

  /** Runs the first statements of a transaction that may write. */
  void begin(List<Sql> statements) throws SQLException {
    open(List.of(dialect.begin()), statements);
  }

  /** Runs its last statements. */
  void commit(List<Sql> statements) throws SQLException {
    run(joined(statements, List.of(Sql.COMMIT)));
    inTransaction = false;
  }

  /** Runs a whole transaction. */
  void atomically(List<Sql> statements) throws SQLException {
    begin(joined(statements, List.of(Sql.COMMIT)));
    inTransaction = false;
  }

  /** Runs queries that all see the same instant. */
  void snapshot(List<Sql> queries) throws SQLException {
    if (queries.size() <= 1) {
      run(queries);
      return;
    }
    open(dialect.beginSnapshot(), joined(queries, List.of(Sql.COMMIT)));
    inTransaction = false;
  }

  /** Gives up the transaction, if there is one, and then runs the statements. */
  void rollBack(List<Sql> afterwards) throws SQLException {
    run(inTransaction ? joined(List.of(Sql.ROLLBACK), afterwards) : afterwards);
    inTransaction = false;
  }

  private void open(List<Sql> start, List<Sql> statements) throws SQLException {
    inTransaction = true;
    run(joined(start, statements));
  }

  boolean isClosed() {
    try {
      return connection.isClosed();
    } catch (SQLException broken) {
      return true;
    }
  }

  private static List<Sql> joined(List<Sql> first, List<Sql> second) {
    var all = new ArrayList<>(first);
    all.addAll(second);
    return all;
  }

  private void send(List<Sql> statements) throws SQLException {
    var text = new StringJoiner(";");
    statements.forEach(statement -> text.add(statement.text()));
    try (PreparedStatement script = connection.prepareStatement(text.toString())) {
      int bound = 0;
      for (Sql statement : statements) {
        bound = bind(script, bound, statement);
      }
      boolean hasRows = script.execute();
      for (Sql statement : statements) {
        if (hasRows) {
          deliver(script, statement);
        }
        hasRows = script.getMoreResults();
      }
    }
  }

  private void runEmbedded(Sql statement) throws SQLException {
    PreparedStatement kept = prepared.get(statement.text());
    if (kept == null) {
      kept = connection.prepareStatement(statement.text());
      prepared.put(statement.text(), kept);
      if (prepared.size() > KEPT_STATEMENTS) {
        prepared.pollFirstEntry().getValue().close();
      }
    }
    try {
      bind(kept, 0, statement);
      if (kept.execute()) {
        deliver(kept, statement);
      }
    } catch (SQLException e) {
      // The driver may have finalized it.
      prepared.remove(statement.text());
      kept.close();
      throw e;
    }
  }

  private int bind(PreparedStatement target, int alreadyBound, Sql statement) throws SQLException {
    int index = alreadyBound;
    for (Object cell : statement.cells()) {
      index++;
      switch (cell) {
        case Long number -> target.setLong(index, number);
        // The servers' columns have 32 signed bits, so the upper half is stored as negative.
        case Integer bits ->
            target.setLong(
                index, dialect.isEmbedded() ? Integer.toUnsignedLong(bits) : bits.longValue());
        case Bytes blob -> target.setBytes(index, blob.array());
        default -> target.setString(index, (String) cell);
      }
    }
    return index;
  }

  private static void deliver(PreparedStatement executed, Sql statement) throws SQLException {
    try (ResultSet rows = executed.getResultSet()) {
      while (rows.next()) {
        statement.handler().accept(new Row(rows));
      }
    }
  }
}
