package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Key;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the session alive, and takes turns with all other clients at the volume's housekeeping. */
public final class Jobs {
  private static final Logger LOG = LoggerFactory.getLogger(Jobs.class);
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Duration DEFAULT_HEARTBEAT = Duration.ofSeconds(12);

  public interface Job {
    void run() throws FsException;
  }

  private final Context context;
  private final Cleanup cleanup;
  private final Removal removal;
  private final Census census;
  private final Duration heartbeat;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final List<Consumer<Setting>> settingListeners = new CopyOnWriteArrayList<>();

  private Setting announced;

  Jobs(Context context, Cleanup cleanup, Removal removal, Census census) {
    this.context = context;
    announced = context.setting();
    this.cleanup = cleanup;
    this.removal = removal;
    this.census = census;
    heartbeat =
        context.options().heartbeat().isZero() ? DEFAULT_HEARTBEAT : context.options().heartbeat();
  }

  void start() {
    if (!context.options().heartbeat().isZero()) {
      repeat("renew the session", heartbeat, this::beat);
    }
    if (!context.options().readOnly()) {
      repeat("settle accounts", heartbeat, this::settle);
    }
    every("end stale sessions", heartbeat, this::endStaleSessions);
    every("clean up", Duration.ofMinutes(1), this::cleanUp);
  }

  /**
   * Repeats a job on a thread of its own until the client closes, if it takes part in background
   * jobs.
   */
  public void every(String purpose, Duration period, Job job) {
    if (context.options().backgroundJobs() && !context.options().readOnly()) {
      repeat(purpose, period, job);
    }
  }

  /** Tells the listener of each change to the stored setting that a heartbeat finds. */
  public void onSettingChange(Consumer<Setting> listener) {
    settingListeners.add(listener);
  }

  /** Runs, here and now, all housekeeping that no client has done within its period. */
  public void runDue() throws FsException {
    context.session().refreshSetting();
    endStaleSessions();
    cleanUp();
  }

  private void repeat(String purpose, Duration period, Job job) {
    threads.add(
        Thread.ofPlatform()
            .daemon()
            .name(purpose)
            .start(() -> {
              try {
                while (!stopped.await(
                    (long) (period.toMillis() * ThreadLocalRandom.current().nextDouble(0.95, 1.05)),
                    TimeUnit.MILLISECONDS)) {
                  try {
                    job.run();
                  } catch (FsException | RuntimeException e) {
                    if (stopped.getCount() > 0) {
                      LOG.warn("could not {}: {}", purpose, e.getMessage());
                    }
                  }
                }
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            }));
  }

  private void beat() throws FsException {
    if (!context.session().refreshSetting()) {
      return;
    }
    if (!context.options().readOnly()) {
      if (!context.session().renew()) {
        LOG.error(
            "session {} had expired; its locks and unlinked open files are lost",
            context.session().id());
      }
      context.ids().guard();
    }
    context.accounts().refresh();
    if (!announced.equals(context.setting())) {
      announced = context.setting();
      settingListeners.forEach(listener -> listener.accept(announced));
    }
  }

  /** Finishes what this client itself left open. */
  void settle() throws FsException {
    for (long inode : context.open().abandoned()) {
      removal.releaseSustained(context.session().id(), inode);
    }
    for (long directory : context.accounts().uncounted()) {
      if (census.recount(directory)) {
        context.accounts().uncounted().remove(directory);
      }
    }
  }

  private void endStaleSessions() throws FsException {
    // After an outage every session looks stale. Those that are alive get a heartbeat to say so.
    if (context.session().hasBeenSteady() && claim(Counter.SESSION_CLEANUP, heartbeat)) {
      cleanup.staleSessions();
    }
  }

  private void cleanUp() throws FsException {
    Instant now = Instant.now();
    if (context.setting().changeLog() && claim(Counter.CHANGELOG_CLEANUP, Duration.ofMinutes(5))) {
      cleanup.changelog();
    }
    if (claim(Counter.TRASH_CLEANUP, HOUR)) {
      cleanup.expired(now, count -> {});
    }
    if (claim(Counter.FILE_CLEANUP, HOUR)) {
      cleanup.deletedFiles(now.minus(HOUR));
    }
    if (claim(Counter.SLICE_CLEANUP, HOUR)) {
      cleanup.deadSlices();
    }
  }

  /** Whether this client is the one to run a job now, by the same rule as JuiceFS's clients. */
  private boolean claim(Counter stamp, Duration period) throws FsException {
    var key = new Key.Count(stamp);
    return context
        .transactions()
        .call(txn -> {
          long now = txn.now.seconds();
          if (Objects.requireNonNullElse(txn.read(key), 0L) > now - period.toSeconds() * 9 / 10) {
            return false;
          }
          txn.put(key, now);
          return true;
        });
  }

  /** A job that is under way gets a moment to end; all of them are safe to cut off. */
  void stop() {
    stopped.countDown();
    try {
      for (Thread thread : threads) {
        thread.join(Duration.ofMillis(200));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
