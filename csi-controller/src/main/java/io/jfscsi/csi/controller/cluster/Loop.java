package io.jfscsi.csi.controller.cluster;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a pass that is safe to repeat: when woken, after each period, and soon after a failure. */
public final class Loop implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
  private static final Duration FIRST_RETRY = Duration.ofMillis(500);

  public interface Pass {
    void run() throws FsException, IOException, GeneralSecurityException;
  }

  // Holds one at most, so a burst of changes costs one more pass.
  private final BlockingQueue<Boolean> wakeUps = new ArrayBlockingQueue<>(1);
  private final Thread thread;

  /** The purpose completes "Could not". */
  public Loop(String purpose, Duration period, Pass pass) {
    thread = Thread.ofPlatform().daemon().name(purpose).start(() -> repeat(purpose, period, pass));
  }

  public void wake() {
    wakeUps.offer(true);
  }

  private void repeat(String purpose, Duration period, Pass pass) {
    Duration retry = FIRST_RETRY;
    try {
      while (true) {
        Duration pause = period;
        try {
          pass.run();
          retry = FIRST_RETRY;
        } catch (FsException | IOException | GeneralSecurityException | RuntimeException e) {
          if (!isLostRace(e)) {
            LOG.warn("Could not {}: {}", purpose, e.getMessage());
          }
          if (retry.compareTo(period) < 0) {
            pause = retry;
            retry = retry.multipliedBy(2);
          }
        }
        wakeUps.poll(pause.toMillis(), TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Every replica runs the same passes, so a conflict is routine. */
  public static boolean isLostRace(Exception failure) {
    return failure instanceof KubernetesClientException e && e.getCode() == 409;
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
