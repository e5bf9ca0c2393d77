package io.jfscsi.core.fs.state;

import io.jfscsi.core.linux.Libc;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Ends the process at a named step, so that tests can check recovery from each. Off unless {@code
 * -Djfs.crash=STEP:N} is given.
 */
public final class Crashes {
  /** The moments between two changes to the shared state, the store or the engine. */
  public enum Step {
    REQUEST_READ,
    BYTES_COPIED,
    EXTENT_RECORDED,
    BLOCK_UPLOADED,
    COMMIT_READY,
    COMMITTED,
    BATCH_ENDED,
    PAGE_STORED,
    REPLY_READY,
    REPLIED
  }

  private static final String PLAN = System.getProperty("jfs.crash", "");
  private static final boolean ARMED = !PLAN.isEmpty();
  private static final AtomicInteger PASSES = new AtomicInteger();

  private Crashes() {}

  public static void at(Step step) {
    if (ARMED
        && PLAN.startsWith(step + ":")
        && PLAN.equals(step + ":" + PASSES.incrementAndGet())) {
      Libc.KILL.call(ProcessHandle.current().pid(), 9);
    }
  }
}
