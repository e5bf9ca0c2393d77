package io.jfscsi.core.meta.sql;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Counter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes, inspects and drops a volume's tables. It leaves the database's other tables alone. */
final class Schema {
  /** The counters of a new volume. JuiceFS only ever updates the rows of the totals. */
  private static final Map<Counter, Long> FIRST_VALUES =
      new EnumMap<>(
          Map.of(
              Counter.INODE,
              2L,
              Counter.SLICE,
              1L,
              Counter.USED_SPACE,
              0L,
              Counter.USED_INODES,
              0L));

  private final Dialect dialect;
  private final Database database;

  Schema(Dialect dialect, Database database) {
    this.dialect = dialect;
    this.database = database;
  }

  /** Adds the tables, columns and counters that are missing. */
  void prepare() throws FsException {
    dialect.create();
    database.write(link -> {
      Map<Table, Set<String>> existing = columns(link);
      var statements = new ArrayList<Sql>();
      for (Table table : Table.values()) {
        Set<String> columns = existing.get(table);
        if (columns == null) {
          statements.addAll(dialect.createTable(table, definitions(table)));
          continue;
        }
        table.columns().stream()
            .filter(column -> !columns.contains(column.name().replace("\"", "")))
            .forEach(column ->
                statements.add(
                    Sql.of(
                        "ALTER TABLE "
                            + dialect.name(table)
                            + " ADD COLUMN "
                            + definition(column))));
      }
      FIRST_VALUES.forEach((counter, value) ->
          statements.add(new Counters(dialect).setIfAbsent(Counters.name(counter), value)));
      link.atomically(statements);
      return true;
    });
  }

  boolean exists() throws FsException {
    return dialect.mayExist() && database.read(this::columns).containsKey(Table.SETTING);
  }

  /** Counters do not count, as {@link #prepare} makes them. */
  boolean isEmpty() throws FsException {
    return !dialect.mayExist()
        || database.read(link -> {
          var filled = EnumSet.noneOf(Table.class);
          link.run(
              columns(link).keySet().stream()
                  .filter(table -> table != Table.COUNTER)
                  .map(table ->
                      Sql.of("SELECT 1 FROM " + dialect.name(table) + " LIMIT 1")
                          .forEachRow(_ -> filled.add(table)))
                  .toList());
          return filled.isEmpty();
        });
  }

  /**
   * The tables that {@code destroy} reads go last, so that it can be repeated if it is cut short.
   */
  void drop() throws FsException {
    if (dialect.mayExist()) {
      List<Table> last = List.of(Table.SESSION2, Table.COUNTER, Table.SETTING);
      var statements = new ArrayList<Sql>();
      for (Table table : EnumSet.complementOf(EnumSet.copyOf(last))) {
        statements.addAll(dialect.dropTogether(List.of(table)));
      }
      statements.addAll(dialect.dropTogether(last));
      database.write(statements);
    }
  }

  private Map<Table, Set<String>> columns(Link link) throws SQLException {
    var byName = new HashMap<String, Set<String>>();
    link.run(
        Sql.of(dialect.listColumns())
            .forEachRow(
                row -> byName.computeIfAbsent(row.text(), _ -> new HashSet<>()).add(row.text())));
    var tables = new EnumMap<Table, Set<String>>(Table.class);
    for (Table table : Table.values()) {
      Set<String> columns = byName.get(dialect.bareName(table));
      if (columns != null) {
        tables.put(table, columns);
      }
    }
    return tables;
  }

  private String definitions(Table table) {
    String columns =
        table.columns().stream().map(this::definition).collect(Collectors.joining(", "));
    return table.columns().getFirst().isSerial()
        ? columns
        : columns + ", PRIMARY KEY (" + String.join(",", table.unique()) + ")";
  }

  private String definition(Table.Column column) {
    return column.name()
        + " "
        + dialect.spell(column.type())
        + (column.type() == Table.Type.NANOS ? " DEFAULT 0" : "")
        + (column.nullable() ? " NULL" : " NOT NULL");
  }
}
