package io.jfscsi.core.meta.sql;

import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Key;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The rows of {@code counter}. All commits would queue for the rows of the two totals, so on a
 * server each adds to one of several parts instead, which {@link #fold} moves into the row that
 * JuiceFS reads. A killed client thus loses no count.
 */
final class Counters {
  static final List<Counter> TOTALS = List.of(Counter.USED_SPACE, Counter.USED_INODES);
  private static final int PARTS = 16;
  private final Dialect dialect;
  private final String table;

  Counters(Dialect dialect) {
    this.dialect = dialect;
    table = dialect.name(Table.COUNTER);
  }

  static String name(Counter counter) {
    return switch (counter) {
      case INODE -> "nextInode";
      case SLICE -> "nextChunk";
      case SESSION -> "nextSession";
      case TRASH -> "nextTrash";
      case USED_SPACE -> "usedSpace";
      case USED_INODES -> "totalInodes";
      case SESSION_CLEANUP -> "lastCleanupSessions";
      case FILE_CLEANUP -> "lastCleanupFiles";
      case SLICE_CLEANUP -> "nextCleanupSlices";
      case TRASH_CLEANUP -> "lastCleanupTrash";
      case CHANGELOG_CLEANUP -> "lastCleanupChangelog";
    };
  }

  /** A part belongs to the key of its total. */
  static Key<Long> key(Row row) throws SQLException {
    String name = row.text().split("\\.", -1)[0];
    for (Counter counter : Counter.values()) {
      if (name(counter).equals(name)) {
        return new Key.Count(counter);
      }
    }
    throw new IllegalArgumentException("unknown counter " + name);
  }

  /** The rows that add up to a counter, other than its own. */
  static List<String> parts(Counter counter) {
    return TOTALS.contains(counter)
        ? IntStream.range(0, PARTS).mapToObj(index -> part(counter, index)).toList()
        : List.of();
  }

  static String part(Counter total, int spread) {
    return name(total) + "." + Math.floorMod(spread, PARTS);
  }

  Sql add(String name, long delta) {
    return upsert(name, delta, table + ".value+" + dialect.incoming("value"));
  }

  Sql set(String name, long value) {
    return upsert(name, value, dialect.incoming("value"));
  }

  Sql setIfAbsent(String name, long value) {
    return upsert(name, value, table + ".value");
  }

  Sql raiseTo(String name, long value) {
    return upsert(
        name,
        value,
        "CASE WHEN %1$s.value>%2$s THEN %1$s.value ELSE %2$s END"
            .formatted(table, dialect.incoming("value")));
  }

  private Sql upsert(String name, long value, String ifPresent) {
    return Sql.of(
        "INSERT INTO "
            + table
            + " (name,value) VALUES (?,?)"
            + dialect.onDuplicate(Table.COUNTER)
            + "value="
            + ifPresent,
        name,
        value);
  }

  Sql dropParts(Counter total) {
    return Sql.bound(
        "UPDATE " + table + " SET value=0 WHERE name IN " + Sql.tuple(PARTS), parts(total));
  }

  /** Leaves the sum as it is, so any client may do it at any time. */
  void fold(Link link, Counter total) throws SQLException {
    var amounts = new TreeMap<String, Long>();
    link.begin(
        List.of(
            new Sql(
                "SELECT name,value FROM "
                    + table
                    + " WHERE value<>0 AND name IN "
                    + Sql.tuple(PARTS)
                    + " ORDER BY name"
                    + dialect.forUpdate(),
                parts(total),
                row -> amounts.put(row.text(), row.number()))));
    var moves = new ArrayList<Sql>();
    amounts.keySet().forEach(name -> moves.add(set(name, 0)));
    if (!amounts.isEmpty()) {
      moves.add(add(name(total), amounts.values().stream().mapToLong(Long::longValue).sum()));
    }
    link.commit(moves);
  }
}
