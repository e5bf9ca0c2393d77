package io.jfscsi.core.meta.engine;

import io.jfscsi.core.Bytes;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One step of a scan.
 *
 * @param rows the records, in the engine's order; may be empty before the end
 * @param next the cursor of the next step (at most 256 bytes, valid in any process), or null at the
 *     end
 */
public record Page<K, V>(Map<K, V> rows, @Nullable Bytes next) {}
