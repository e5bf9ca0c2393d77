package io.jfscsi.core.meta;

import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.engine.Key;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Recognises a process that is creating one name after another. The kernel looks each name up
 * first, and for such a process the commit that follows checks the answer anyway.
 */
final class CreationBursts {
  private static final int MIN_LENGTH = 4;
  private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** {@code length} missing names in a row were then created; {@code awaited} is the next. */
  private record Burst(int length, long createdAt, Key.@Nullable Edge awaited) {}

  private final Lru<Integer, Burst> byProcess = new Lru<>(1024);

  boolean isCreating(Caller caller, Key.Edge edge) {
    Burst burst = byProcess.get(caller.pid());
    return burst != null
        && burst.length() >= MIN_LENGTH
        && goesOn(burst, edge)
        && System.nanoTime() - burst.createdAt() < MAX_PAUSE_NANOS;
  }

  private static boolean goesOn(Burst burst, Key.Edge missing) {
    return burst.awaited() == null || burst.awaited().equals(missing);
  }

  void missed(Caller caller, Key.Edge edge) {
    byProcess.update(
        caller.pid(),
        burst ->
            burst != null && goesOn(burst, edge)
                ? new Burst(burst.length(), burst.createdAt(), edge)
                : new Burst(0, 0, edge));
  }

  void created(Caller caller, Key.Edge edge) {
    byProcess.update(
        caller.pid(),
        burst ->
            burst != null && edge.equals(burst.awaited())
                ? new Burst(Math.min(MIN_LENGTH, burst.length() + 1), System.nanoTime(), null)
                : burst);
  }

  /** Whoever takes a lock may be about to look for what its last holder made. */
  void interrupt() {
    byProcess.clear();
  }
}
