package io.jfscsi.core.threads;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** Thread pools that cost nothing while there is no work. */
public final class Pools {
  private Pools() {}

  /**
   * Up to this many daemon threads. Further tasks queue, so callers must bound how many they have
   * outstanding.
   */
  public static ExecutorService onDemand(String name, int threads) {
    // This kind of pool wakes the thread that rested last, and starts one only when none rests.
    return new java.util.concurrent.ForkJoinPool(
        threads,
        pool -> {
          var thread =
              java.util.concurrent.ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
          thread.setName(name);
          return thread;
        },
        null,
        true,
        0,
        threads,
        0,
        _ -> true,
        10,
        TimeUnit.SECONDS);
  }
}
