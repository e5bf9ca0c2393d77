package io.jfscsi.core.meta.redis;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where a record is stored, and how. It is absent if any of its cells is.
 *
 * @param encoder gives one command argument for each cell
 */
record Place<V>(List<Cell> cells, Function<List<Reply>, V> decoder, Function<V, List<?>> encoder) {
  /** The record in the next replies, which answer a read of each cell. */
  @Nullable V take(Iterator<Reply> replies) {
    if (cells.size() == 1) {
      Reply value = cells.getFirst().value(replies.next());
      return value.isAbsent() ? null : decoder.apply(List.of(value));
    }
    var values = new ArrayList<Reply>(cells.size());
    cells.forEach(cell -> values.add(cell.value(replies.next())));
    return decode(values);
  }

  @Nullable V decode(List<Reply> values) {
    for (Reply value : values) {
      if (value.isAbsent()) {
        return null;
      }
    }
    return decoder.apply(values);
  }
}
