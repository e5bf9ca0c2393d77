package io.jfscsi.core.meta.sql;

import com.zaxxer.hikari.HikariConfig;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * All that differs between the databases. The defaults are what two of the three have in common.
 */
abstract sealed class Dialect permits Sqlite, Postgres, Mysql {
  private final Map<Table, String> names = new EnumMap<>(Table.class);

  Dialect(SqlUrl url) throws FsException {
    String prefix = url.option("table_prefix", "");
    if (!prefix.matches("[\\w-]{0,32}")) {
      throw new FsException(
          Errno.EINVAL,
          "table_prefix in the metadata URL may have up to 32 letters, digits, '_' and '-'");
    }
    for (Table table : Table.values()) {
      names.put(
          table,
          "jfs_" + (prefix.isEmpty() ? "" : prefix + "_") + table.name().toLowerCase(Locale.ROOT));
    }
  }

  final String bareName(Table table) {
    return Objects.requireNonNull(names.get(table));
  }

  final String name(Table table) {
    return '"' + bareName(table) + '"';
  }

  /** The URL without secrets. */
  abstract String address();

  /** Sets the driver, its URL and its properties. */
  abstract void configure(HikariConfig pool) throws FsException;

  abstract Fault classify(SQLException error);

  abstract String spell(Table.Type type);

  /** Selects the name of each table and column. */
  abstract String listColumns();

  /** Selects the number that the last insert gave its row. */
  abstract String lastRowNumber();

  /** Drops all of the tables or none, when run in a transaction. */
  List<Sql> dropTogether(List<Table> tables) {
    return tables.stream().map(table -> Sql.of("DROP TABLE IF EXISTS " + name(table))).toList();
  }

  /** Selects a text that changes when the server restarts or another takes over. */
  abstract String serverName();

  /** Starts a transaction in which each statement sees all that was committed before it. */
  abstract Sql begin();

  /** Starts one in which all statements see the same instant. */
  abstract List<Sql> beginSnapshot();

  /**
   * Whether the database is a file that this process opens: no round trips, and one writer at a
   * time.
   */
  boolean isEmbedded() {
    return false;
  }

  /** False if it is known without connecting that there is no database yet. */
  boolean mayExist() {
    return true;
  }

  /** Makes the database itself, where a client can. */
  void create() throws FsException {}

  /** Whether different texts may compare as equal. */
  boolean mayFoldText() {
    return false;
  }

  String forUpdate() {
    return " FOR UPDATE";
  }

  /** Goes between an insert and the assignments for a row that exists. */
  String onDuplicate(Table table) {
    return " ON CONFLICT (" + String.join(",", table.unique()) + ") DO UPDATE SET ";
  }

  /** In those assignments, the value that was to be inserted. */
  String incoming(String column) {
    return "excluded." + column;
  }

  /** Makes an expression count as bytes. */
  String binary(String expression) {
    return expression;
  }

  /** Keeps later row numbers above those that were inserted by hand. */
  List<Sql> advanceNumbering(Table table) {
    return List.of();
  }

  /** Makes a table and its indexes, from the definitions of its columns and primary key. */
  List<Sql> createTable(Table table, String definitions) {
    var statements =
        new ArrayList<>(
            List.of(
                Sql.of("CREATE TABLE IF NOT EXISTS " + name(table) + " (" + definitions + ")")));
    for (Index index : indexes(table)) {
      statements.add(
          Sql.of(
              "CREATE %s IF NOT EXISTS %s ON %s %s"
                  .formatted(index.kind(), index.name(), name(table), index.columns())));
    }
    return statements;
  }

  record Index(String kind, String name, String columns) {}

  /** Under the names that JuiceFS gives them. */
  final List<Index> indexes(Table table) {
    var indexes = new ArrayList<Index>();
    if (!table.uniqueIndex().isEmpty()) {
      indexes.add(
          new Index(
              "UNIQUE INDEX",
              "\"UQE_" + bareName(table) + "_" + table.uniqueIndex() + '"',
              "(" + String.join(",", table.unique()) + ")"));
    }
    if (!table.indexed().isEmpty()) {
      indexes.add(
          new Index(
              "INDEX",
              "\"IDX_" + bareName(table) + "_" + table.indexed() + '"',
              "(" + table.indexed() + ")"));
    }
    return indexes;
  }
}
