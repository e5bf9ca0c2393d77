package io.jfscsi.mount.process;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Turns SIGTERM and SIGINT into an unmount, and exits with the status that the mount ends with. */
final class ExitOnSignal {
  /** For whoever still has files open. */
  private static final int GRACE_SECONDS = 20;

  private final CompletableFuture<Integer> status = new CompletableFuture<>();

  /**
   * @param force ends the mount although it still has users
   */
  void install(Runnable detach, Runnable force) {
    Runtime.getRuntime().addShutdownHook(new Thread(() -> onSignal(detach, force)));
  }

  /** Only the first call counts. */
  void ended(boolean well) {
    status.complete(well ? 0 : 1);
  }

  private void onSignal(Runnable detach, Runnable force) {
    if (!status.isDone()) {
      detach.run();
      if (status.copy().completeOnTimeout(-1, GRACE_SECONDS, TimeUnit.SECONDS).join() < 0) {
        force.run();
      }
      Runtime.getRuntime().halt(status.join());
    }
  }
}
