package io.jfscsi.core.meta.sql;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * A commit's changes as few statements. Changes to different tables commute, so they are sorted by
 * table, which also fixes the order of locks. Within a table they keep their order, and neighbours
 * of one shape are merged.
 */
final class Script {
  private static final int ROWS_PER_STATEMENT = 64;

  /** The text of a statement for any number of rows. */
  record Shape(String head, String row, String separator, String tail) {}

  private record Step(Shape shape, List<Object> cells, List<List<?>> rows) {}

  private final Map<Table, List<Step>> steps = new EnumMap<>(Table.class);
  private final boolean merging;

  Script(boolean merging) {
    this.merging = merging;
  }

  void add(Table table, Sql statement) {
    steps(table)
        .add(
            new Step(
                new Shape(statement.text(), "", "", ""),
                new ArrayList<>(statement.cells()),
                List.of()));
  }

  void add(Mapping.RowId row, Shape shape, List<?> cells) {
    List<Step> earlier = steps(row.table());
    Step last = earlier.isEmpty() ? null : earlier.getLast();
    // PostgreSQL refuses a statement that changes a row twice.
    if (!merging
        || last == null
        || !last.shape().equals(shape)
        || last.rows().size() == ROWS_PER_STATEMENT
        || last.rows().contains(row.cells())) {
      last = new Step(shape, new ArrayList<>(), new ArrayList<>());
      earlier.add(last);
    }
    last.cells().addAll(cells);
    last.rows().add(row.cells());
  }

  private List<Step> steps(Table table) {
    return steps.computeIfAbsent(table, _ -> new ArrayList<>());
  }

  List<Sql> statements() {
    return steps.values().stream().flatMap(List::stream).map(Script::statement).toList();
  }

  private static Sql statement(Step step) {
    Shape shape = step.shape();
    return Sql.bound(
        shape.head()
            + String.join(shape.separator(), Collections.nCopies(step.rows().size(), shape.row()))
            + shape.tail(),
        step.cells());
  }
}
