package io.jfscsi.core.meta.sql;

import io.jfscsi.core.meta.engine.Key;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one kind of record lies in a table.
 *
 * @param keyColumns they start with the table's unique columns, unless the record is derived
 * @param decode gives null for a row that holds no such record
 */
record Mapping<V>(
    Table table,
    List<String> keyColumns,
    Reader<Key<V>> key,
    List<String> valueColumns,
    Reader<@Nullable V> decode,
    Function<V, List<?>> encode) {
  interface Reader<T extends @Nullable Object> {
    T read(Row row) throws SQLException;
  }

  static <V> Mapping<V> of(
      Table table,
      String keyColumns,
      Reader<Key<V>> key,
      String valueColumns,
      Reader<@Nullable V> decode,
      Function<V, List<?>> encode) {
    return new Mapping<>(table, words(keyColumns), key, words(valueColumns), decode, encode);
  }

  static List<String> words(String text) {
    return text.isEmpty() ? List.of() : List.of(text.split(" "));
  }

  List<String> columns() {
    return Stream.concat(keyColumns.stream(), valueColumns.stream()).toList();
  }

  Place<V> at(Object... keyCells) {
    return new Place<>(this, List.of(keyCells));
  }

  Range all() {
    return where("");
  }

  Range where(String columns, Object... cells) {
    return new Range(this, Sql.matching(words(columns)), List.of(cells), List.of());
  }

  /** Where one record lies. */
  record Place<V>(Mapping<V> mapping, List<?> cells) {
    Table table() {
      return mapping.table;
    }

    /** The cells that find its row. A key may have more, such as a slice's size. */
    List<?> identity() {
      return cells.subList(0, Math.min(cells.size(), table().unique().size()));
    }

    /** The same for all records that share a row. */
    RowId row() {
      return new RowId(table(), identity());
    }
  }

  record RowId(Table table, List<?> cells) {}

  /**
   * Where a group's records lie.
   *
   * @param order the columns that a scan pages by; none for a group that comes in one page
   */
  record Range(Mapping<?> mapping, String condition, List<?> cells, List<String> order) {
    Range pagedBy(String columns) {
      return new Range(mapping, condition, cells, words(columns));
    }

    Range and(String further, Object... furtherCells) {
      var all = new ArrayList<Object>(cells);
      all.addAll(List.of(furtherCells));
      return new Range(mapping, condition + " AND " + further, all, order);
    }
  }
}
