package io.jfscsi.core.meta.engine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes that apply together, and only if all checks hold at that moment. With no writes it only
 * checks.
 *
 * @param receipt null only if applying the commit twice does no harm
 * @param followsInodes whether the engine's watcher hears of later changes to these inodes
 */
public record Commit(
    List<Check> checks, List<Write> writes, @Nullable Receipt receipt, boolean followsInodes) {
  public Commit(List<Check> checks, List<Write> writes, @Nullable Receipt receipt) {
    this(checks, writes, receipt, true);
  }

  public static Commit of(Write... writes) {
    return new Commit(List.of(), List.of(writes), null);
  }
}
