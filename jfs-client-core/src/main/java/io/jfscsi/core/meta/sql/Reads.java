package io.jfscsi.core.meta.sql;

import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.sql.Mapping.Place;
import io.jfscsi.core.meta.sql.Mapping.Range;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns queries into few statements, and the rows that come back into answers. For one use. */
final class Reads {
  private static final int KEYS_PER_STATEMENT = 512;

  /** Keys that differ only in their last cell, and so share a statement. */
  private record Batch(Mapping<?> mapping, List<?> leading) {}

  private final Dialect dialect;
  private final String lock;
  private final Map<Batch, Set<Object>> batches = new LinkedHashMap<>();
  private final Set<Key<?>> keys = new HashSet<>();
  private final Map<Key<?>, @Nullable Object> found = new HashMap<>();
  private final Map<Group<?, ?>, Map<Key<?>, @Nullable Object>> groups = new HashMap<>();
  private final List<Sql> groupStatements = new ArrayList<>();

  private Reads(Dialect dialect, String lock) {
    this.dialect = dialect;
    this.lock = lock;
  }

  static Reads plain(Dialect dialect) {
    return new Reads(dialect, "");
  }

  /** They lock the rows that they find until the transaction ends. */
  static Reads locking(Dialect dialect) {
    return new Reads(dialect, dialect.forUpdate());
  }

  void add(Query<?> query) {
    switch (query) {
      case Key<?> key -> addKey(key);
      case Group<?, ?> group -> addGroup(group, lock);
    }
  }

  /** Asks for as much as it takes to decide a check. */
  void addFor(Check check) {
    if (check instanceof Check.Empty(Group.Entries entries)) {
      addGroup(entries, " ORDER BY name LIMIT 1");
    } else {
      add(check.query());
    }
  }

  private void addKey(Key<?> key) {
    keys.add(key);
    Place<?> place = Layout.place(key);
    List<?> cells = place.identity();
    Set<Object> lasts =
        batches.computeIfAbsent(
            new Batch(place.mapping(), cells.subList(0, cells.size() - 1)),
            _ -> new LinkedHashSet<>());
    lasts.add(cells.getLast());
    if (key instanceof Key.Count(Counter counter)) {
      lasts.addAll(Counters.parts(counter));
    }
  }

  private void addGroup(Group<?, ?> group, String ending) {
    var members = new LinkedHashMap<Key<?>, @Nullable Object>();
    groups.put(group, members);
    for (Range range : Layout.ranges(group)) {
      groupStatements.add(select(dialect, range, ending, members));
    }
  }

  /** In the order of their tables, so that all clients take their locks in one order. */
  List<Sql> statements() {
    var statements = new ArrayList<Sql>();
    batches.entrySet().stream()
        .sorted(Comparator.comparing(entry -> entry.getKey().mapping().table()))
        .forEach(entry -> {
          List<Object> lasts = List.copyOf(entry.getValue());
          for (int from = 0; from < lasts.size(); from += KEYS_PER_STATEMENT) {
            statements.add(
                select(
                    entry.getKey(),
                    lasts.subList(from, Math.min(lasts.size(), from + KEYS_PER_STATEMENT))));
          }
        });
    statements.addAll(groupStatements);
    return statements;
  }

  private Sql select(Batch batch, List<Object> lasts) {
    List<String> columns = batch.mapping().keyColumns().subList(0, batch.leading().size() + 1);
    var cells = new ArrayList<Object>(batch.leading());
    cells.addAll(lasts);
    if (lasts.size() == 1) {
      return select(
          dialect,
          new Range(batch.mapping(), Sql.matching(columns), cells, List.of()),
          lock,
          found);
    }
    // Padded to a power of two, so that few different statements are ever prepared.
    int size = Integer.highestOneBit(lasts.size() - 1) * 2;
    cells.addAll(Collections.nCopies(size - lasts.size(), lasts.getLast()));
    String condition =
        Sql.matching(columns.subList(0, columns.size() - 1))
            + " AND "
            + columns.getLast()
            + " IN "
            + Sql.tuple(size);
    return select(
        dialect,
        new Range(batch.mapping(), condition, cells, List.of()),
        lock.isEmpty() ? "" : " ORDER BY " + columns.getLast() + lock,
        found);
  }

  /** Collects the records of a range. A row that holds none leaves its key with null. */
  static Sql select(
      Dialect dialect, Range range, String ending, Map<Key<?>, @Nullable Object> into) {
    Mapping<?> mapping = range.mapping();
    return new Sql(
        "SELECT "
            + String.join(",", mapping.columns())
            + " FROM "
            + dialect.name(mapping.table())
            + " WHERE "
            + range.condition()
            + ending,
        range.cells(),
        row -> {
          Key<?> key = mapping.key().read(row);
          Object value = mapping.decode().read(row);
          // Only a link count and a total take several rows.
          if (value instanceof Long more && into.get(key) instanceof Long sum) {
            value = sum + more;
          }
          into.put(key, value);
        });
  }

  /** The rows that were asked for by key, and do not exist. */
  Set<Mapping.RowId> missingRows() {
    var missing = new HashSet<Mapping.RowId>();
    keys.stream()
        .filter(key -> !Layout.isDerived(key))
        .forEach(key -> missing.add(Layout.place(key).row()));
    found.keySet().forEach(key -> missing.remove(Layout.place(key).row()));
    return missing;
  }

  @SuppressWarnings("unchecked") // A mapping decodes values of its keys' type.
  Values values() {
    var values = new Values();
    keys.forEach(key -> values.put((Query<Object>) key, found.get(key)));
    for (Group<?, ?> group : groups.keySet()) {
      Map<Key<?>, @Nullable Object> members = groups.get(group);
      values.put((Query<Object>) (Query<?>) group, present(members));
    }
    return values;
  }

  @SuppressWarnings("unchecked") // A group's ranges hold keys and values of its types.
  static <K, V> Map<K, V> present(Map<Key<?>, @Nullable Object> rows) {
    rows.values().removeIf(Objects::isNull);
    return (Map<K, V>) rows;
  }
}
