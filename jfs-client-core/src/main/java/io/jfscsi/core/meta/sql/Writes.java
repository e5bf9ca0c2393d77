package io.jfscsi.core.meta.sql;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Codecs;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.meta.sql.Mapping.Place;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;

/**
 * Turns a commit's writes into statements, followed by those that read their results. For one use.
 */
final class Writes {
  /** For the other half of a row that holds two records, when the first half is inserted. */
  private static final Map<String, Long> DEFAULTS = Map.of("max_space", -1L, "max_inodes", -1L);

  private final Dialect dialect;
  private final Counters counters;
  private final Set<Mapping.RowId> missing;
  private final int spread;
  private final Script script;
  private final Reads results;
  private final Set<Key.Chunk> appended = new LinkedHashSet<>();
  private final Map<Key.Chunk, Integer> chunkLengths = new HashMap<>();
  private final Set<Table> numberedByHand = EnumSet.noneOf(Table.class);

  /**
   * @param missing rows that checks found absent. Nothing locks those, so they are inserted
   *     outright: the unique index then fails a commit that lost a race.
   * @param spread picks the part of each total to add to
   */
  Writes(Dialect dialect, Set<Mapping.RowId> missing, int spread) {
    this.dialect = dialect;
    this.missing = missing;
    this.spread = spread;
    counters = new Counters(dialect);
    script = new Script(!dialect.isEmbedded());
    results = Reads.plain(dialect);
  }

  void add(Write write) throws FsException {
    switch (write) {
      case Write.Put<?> put -> put(put);
      case Write.Delete(Key<?> key) -> delete(key);
      case Write.Clear(Group<?, ?> group) -> clear(group);
      case Write.Patch patch -> {
        script.add(Table.NODE, NodeRows.patch(dialect.name(Table.NODE), patch));
        results.add(patch.key());
      }
      case Write.Add(Key<Long> key, long delta) -> addNumber(key, delta);
      case Write.AddUsage(Key<Usage> key, Usage delta) -> addUsage(key, delta);
      case Write.Append append -> append(append);
      case Write.ReplacePrefix replace -> replacePrefix(replace);
      case Write.NewSlice(StoredSlice slice, int references) ->
          upsert(Layout.place(new Key.References(slice)), (long) references, dialect::incoming);
      case Write.Log(String line) ->
          script.add(
              Table.CHANGE_LOG,
              Sql.of(
                  "INSERT INTO " + dialect.name(Table.CHANGE_LOG) + " (entry) VALUES (?)", line));
      case Write.TrimLog(long version) ->
          script.add(Table.CHANGE_LOG, Sql.of(deleteFrom(Table.CHANGE_LOG) + "id<=?", version));
    }
  }

  List<Sql> statements() {
    var statements = new ArrayList<>(script.statements());
    numberedByHand.forEach(table -> statements.addAll(dialect.advanceNumbering(table)));
    statements.addAll(results.statements());
    for (Key.Chunk key : appended) {
      statements.add(
          Sql.of(
                  "SELECT octet_length(slices) FROM "
                      + dialect.name(Table.CHUNK)
                      + " WHERE inode=? AND indx=?",
                  key.inode(),
                  key.index())
              .forEachRow(row -> chunkLengths.put(key, row.small() / Codecs.SLICE_BYTES)));
    }
    return statements;
  }

  Outcome.Applied outcome() {
    return new Outcome.Applied(results.values(), chunkLengths);
  }

  private <V> void put(Write.Put<V> put) throws FsException {
    if (Layout.isDerived(put.key())) {
      return;
    }
    if (put.key() instanceof Key.Xattr xattr
        && !Bytes.of(xattr.name().toString()).equals(xattr.name())) {
      throw new FsException(
          Errno.EINVAL, "a SQL database takes only UTF-8 as the name of an extended attribute");
    }
    Place<V> place = Layout.place(put.key());
    dropParts(put.key());
    upsert(place, put.value(), dialect::incoming);
    if (place.table().isNumbered()) {
      numberedByHand.add(place.table());
    }
  }

  private void dropParts(Key<?> key) {
    if (key instanceof Key.Count(Counter counter) && Counters.TOTALS.contains(counter)) {
      script.add(Table.COUNTER, counters.dropParts(counter));
    }
  }

  /** Inserts a record, or else gives each of its value columns the value of an expression. */
  private <V> void upsert(Place<V> place, V value, UnaryOperator<String> ifPresent) {
    Table table = place.table();
    Mapping<V> mapping = place.mapping();
    var columns = new ArrayList<>(mapping.columns());
    var cells = new ArrayList<Object>(place.cells());
    cells.addAll(mapping.encode().apply(value));
    var assignments = new StringJoiner(",");
    mapping
        .valueColumns()
        .forEach(column -> assignments.add(column + "=" + ifPresent.apply(column)));
    // The last key column is either no part of the row's identity, or keeps the list from being
    // empty.
    if (mapping.valueColumns().isEmpty() || mapping.keyColumns().size() > table.unique().size()) {
      assignments.add(
          mapping.keyColumns().getLast() + "=" + dialect.incoming(mapping.keyColumns().getLast()));
    }
    for (Table.Column column : table.columns()) {
      if (!column.nullable() && !column.isSerial() && !columns.contains(column.name())) {
        columns.add(column.name());
        cells.add(DEFAULTS.getOrDefault(column.name(), 0L));
      }
    }
    String head =
        "INSERT INTO " + dialect.name(table) + " (" + String.join(",", columns) + ") VALUES ";
    String tail = missing.remove(place.row()) ? "" : dialect.onDuplicate(table) + assignments;
    script.add(place.row(), new Script.Shape(head, Sql.tuple(cells.size()), ",", tail), cells);
  }

  private void delete(Key<?> key) {
    if (!Layout.isDerived(key)) {
      Place<?> place = Layout.place(key);
      dropParts(key);
      script.add(
          place.row(),
          new Script.Shape(
              deleteFrom(place.table()), Sql.matching(place.mapping().keyColumns()), " OR ", ""),
          place.cells());
    }
  }

  private void clear(Group<?, ?> group) {
    if (!Layout.isDerived(group)) {
      for (Mapping.Range range : Layout.ranges(group)) {
        Table table = range.mapping().table();
        script.add(
            new Mapping.RowId(table, range.cells()),
            new Script.Shape(deleteFrom(table), range.condition(), " OR ", ""),
            range.cells());
      }
    }
  }

  private String deleteFrom(Table table) {
    return "DELETE FROM " + dialect.name(table) + " WHERE ";
  }

  private void addNumber(Key<Long> key, long delta) {
    if (key instanceof Key.Count(Counter counter) && Counters.TOTALS.contains(counter)) {
      script.add(
          Table.COUNTER,
          counters.add(
              dialect.isEmbedded() ? Counters.name(counter) : Counters.part(counter, spread),
              delta));
    } else if (!Layout.isDerived(key)) {
      Place<Long> place = Layout.place(key);
      long absent = key instanceof Key.References ? 1 : 0;
      // What would be inserted is what an absent row stands for, plus the delta.
      Object storedIfAbsent = place.mapping().encode().apply(absent).getFirst();
      upsert(place, absent + delta, column -> sum(place, column) + "-" + storedIfAbsent);
      results.add(key);
    }
  }

  private void addUsage(Key<Usage> key, Usage delta) {
    Place<Usage> place = Layout.place(key);
    if (place.table() == Table.USER_GROUP_QUOTA) {
      upsert(place, delta, column -> sum(place, column));
    } else {
      update(place, delta, column -> column + "+?");
    }
    results.add(key);
  }

  private String sum(Place<?> place, String column) {
    return dialect.name(place.table()) + "." + column + "+" + dialect.incoming(column);
  }

  /** Changes a record if it exists. Each expression takes its column's cell of the value. */
  private <V> void update(Place<V> place, V value, UnaryOperator<String> expression) {
    var assignments = new StringJoiner(",");
    place
        .mapping()
        .valueColumns()
        .forEach(column -> assignments.add(column + "=" + expression.apply(column)));
    var cells = new ArrayList<Object>(place.mapping().encode().apply(value));
    cells.addAll(place.cells());
    script.add(
        place.table(),
        Sql.bound(
            "UPDATE "
                + dialect.name(place.table())
                + " SET "
                + assignments
                + " WHERE "
                + Sql.matching(place.mapping().keyColumns()),
            cells));
  }

  private void append(Write.Append append) {
    Place<List<Slice>> place = Layout.place(append.key());
    if (append.onlyIfPresent()) {
      update(place, append.slices(), column -> dialect.binary(column + "||?"));
    } else {
      upsert(
          place,
          append.slices(),
          column -> dialect.binary(storedSlices() + "||" + dialect.incoming(column)));
    }
    appended.add(append.key());
  }

  private void replacePrefix(Write.ReplacePrefix replace) {
    Place<List<Slice>> place = Layout.place(replace.key());
    String rest =
        "substr("
            + dialect.binary(storedSlices())
            + ","
            + (replace.count() * Codecs.SLICE_BYTES + 1)
            + ")";
    upsert(
        place, replace.slices(), column -> dialect.binary(dialect.incoming(column) + "||" + rest));
    if (replace.slices().isEmpty()) {
      script.add(
          Table.CHUNK,
          Sql.bound(
              deleteFrom(Table.CHUNK) + "inode=? AND indx=? AND octet_length(slices)=0",
              place.cells()));
    }
  }

  private String storedSlices() {
    return dialect.name(Table.CHUNK) + ".slices";
  }
}
