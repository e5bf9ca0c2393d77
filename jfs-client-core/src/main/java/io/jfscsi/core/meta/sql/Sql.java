package io.jfscsi.core.meta.sql;

import java.sql.SQLException;
import java.util.List;

/**
 * One statement. Values are always bound, never part of the text.
 *
 * @param cells each a {@code Long}, a {@code String}, {@link Bytes}, or an {@code Integer} that
 *     stands for an unsigned number
 * @param handler is given each row of the result
 */
record Sql(String text, List<?> cells, Handler handler) {
  static final Sql COMMIT = of("COMMIT");
  static final Sql ROLLBACK = of("ROLLBACK");

  interface Handler {
    void accept(Row row) throws SQLException;
  }

  static Sql of(String text, Object... cells) {
    return new Sql(text, List.of(cells), _ -> {});
  }

  static Sql bound(String text, List<?> cells) {
    return new Sql(text, cells, _ -> {});
  }

  Sql forEachRow(Handler action) {
    return new Sql(text, cells, action);
  }

  /** As in {@code (?,?,?)}. */
  static String tuple(int size) {
    return "(?" + ",?".repeat(size - 1) + ")";
  }

  /** As in {@code a=? AND b=?}; true for no columns. */
  static String matching(List<String> columns) {
    return columns.isEmpty() ? "1=1" : String.join("=? AND ", columns) + "=?";
  }
}
