package io.jfscsi.core.meta.redis;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where a record is stored, and how. It is absent if any of its cells is.
 *
 * @param encoder gives one command argument for each cell
 */
record Place<V>(List<Cell> cells, Function<List<Reply>, V> decoder, Function<V, List<?>> encoder) {
  @Nullable V decode(List<Reply> values) {
    for (Reply value : values) {
      if (value.isAbsent()) {
        return null;
      }
    }
    return decoder.apply(values);
  }
}
