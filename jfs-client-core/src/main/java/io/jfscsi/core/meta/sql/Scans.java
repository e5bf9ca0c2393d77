package io.jfscsi.core.meta.sql;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.sql.Mapping.Place;
import io.jfscsi.core.meta.sql.Mapping.Range;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Pages through a group along an index. A cursor is the last row's place there: a name, or numbers.
 */
final class Scans {
  private Scans() {}

  static <K extends Key<V>, V> Page<K, V> page(
      Link link, Dialect dialect, Group<K, V> group, Bytes cursor, int limit) throws SQLException {
    var rows = new LinkedHashMap<Key<?>, @Nullable Object>();
    List<Range> ranges = Layout.ranges(group);
    List<String> order = ranges.getFirst().order();
    if (order.isEmpty()) {
      link.run(ranges.stream().map(range -> Reads.select(dialect, range, "", rows)).toList());
      return new Page<>(Reads.present(rows), null);
    }
    int size = Math.max(1, limit);
    link.run(
        Reads.select(
            dialect,
            after(ranges.getFirst(), cursor),
            " ORDER BY " + String.join(",", order) + " LIMIT " + size,
            rows));
    Bytes next = rows.size() < size ? null : cursor(Layout.place(rows.lastEntry().getKey()), order);
    return new Page<>(Reads.present(rows), next);
  }

  private static Bytes cursor(Place<?> last, List<String> order) {
    var numbers = ByteBuffer.allocate(Long.BYTES * order.size());
    for (String column : order) {
      Object cell = last.cells().get(last.mapping().keyColumns().indexOf(column));
      if (cell instanceof Bytes name) {
        return name;
      }
      numbers.putLong(((Number) cell).longValue());
    }
    return Bytes.wrap(numbers.array());
  }

  private static Range after(Range range, Bytes cursor) {
    if (cursor.length() == 0) {
      return range;
    }
    String major = range.order().getFirst();
    if (major.equals("name")) {
      return range.and("name>?", cursor);
    }
    var numbers = ByteBuffer.wrap(cursor.array());
    long first = numbers.getLong();
    // MariaDB uses no index to compare tuples.
    return range.order().size() == 1
        ? range.and(major + ">?", first)
        : range.and(
            "%1$s>=? AND (%1$s>? OR %2$s>?)".formatted(major, range.order().getLast()),
            first,
            first,
            numbers.getLong());
  }
}
