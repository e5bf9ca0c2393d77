package io.jfscsi.core.meta;

import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.Usage;

/** Limits, and what counts against them. */
public record Quota(Limits limits, Usage used) {
  boolean admits(Usage growth) {
    return fits(used.space(), growth.space(), limits.spaceBytes())
        && fits(used.inodes(), growth.inodes(), limits.inodes());
  }

  private static boolean fits(long used, long growth, long limit) {
    return growth <= 0 || limit <= 0 || used + growth <= limit;
  }
}
