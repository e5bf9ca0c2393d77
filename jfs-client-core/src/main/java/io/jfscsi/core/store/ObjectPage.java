package io.jfscsi.core.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A part of a listing. It may be empty although more follow.
 *
 * @param next the cursor of the next page, or null after the last
 */
public record ObjectPage(List<ObjectInfo> objects, @Nullable String next) {}
