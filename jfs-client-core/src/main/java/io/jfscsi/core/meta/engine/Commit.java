package io.jfscsi.core.meta.engine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes that apply together, and only if all checks hold at that moment. With no writes it only
 * checks.
 *
 * @param receipt null only if applying the commit twice does no harm
 */
public record Commit(List<Check> checks, List<Write> writes, @Nullable Receipt receipt) {
  public static Commit of(Write... writes) {
    return new Commit(List.of(), List.of(writes), null);
  }
}
