package io.jfscsi.core.meta;

import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * On whose behalf a call runs.
 *
 * @param groups tells whether the caller is in a supplementary group; asked only when it matters
 * @param checked whether the kernel has checked permissions already
 * @param interrupted polled while waiting for a lock
 * @param lane where the call's one mutation is journalled, if it is to survive a crash
 */
public record Caller(
    int uid,
    int gid,
    int pid,
    IntPredicate groups,
    boolean checked,
    BooleanSupplier interrupted,
    @Nullable Lane lane) {
  public static final Caller ROOT = of(0, 0);

  public static Caller of(int uid, int gid) {
    return new Caller(uid, gid, 0, group -> false, false, () -> false, null);
  }

  public Caller on(@Nullable Lane other) {
    return new Caller(uid, gid, pid, groups, checked, interrupted, other);
  }

  public boolean isRoot() {
    return uid == 0;
  }

  public boolean isIn(int group) {
    return group == gid || groups.test(group);
  }
}
