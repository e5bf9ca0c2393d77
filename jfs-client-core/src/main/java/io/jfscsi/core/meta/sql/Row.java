package io.jfscsi.core.meta.sql;

import io.jfscsi.core.Bytes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;

/** Reads a result's current row from left to right. NULL reads as zero or as empty. */
final class Row {
  private final ResultSet result;
  private int column;

  Row(ResultSet result) {
    this.result = result;
  }

  long number() throws SQLException {
    return result.getLong(++column);
  }

  /** The low 32 bits, so that an unsigned number reads the same however it was stored. */
  int small() throws SQLException {
    return (int) number();
  }

  byte[] bytes() throws SQLException {
    return Objects.requireNonNullElse(result.getBytes(++column), Bytes.EMPTY.array());
  }

  String text() throws SQLException {
    return Objects.requireNonNullElse(result.getString(++column), "");
  }
}
