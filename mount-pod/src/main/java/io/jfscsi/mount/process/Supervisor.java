package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.threads.Monitors;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a worker serving: it holds what must outlive one, and starts another when one dies. */
public final class Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
  private static final int KILLED = 128 + 9;
  private static final int MAX_FAILURES = 10;

  private static final AtomicReference<@Nullable WorkerProcess> HEAD_START =
      new AtomicReference<>();

  private final Map<String, String> environment;
  private final CompletableFuture<@Nullable FsException> ended = new CompletableFuture<>();
  private @Nullable ClientSettings settings;
  private @Nullable WorkerProcess worker;
  private @Nullable Thread keeper;

  private int[] held = {};

  /** The environment tells a worker how to log. */
  public Supervisor(String mountPoint, Map<String, String> environment) {
    this.environment = new HashMap<>(environment);
    this.environment.put(Worker.MOUNT_POINT, mountPoint);
  }

  /**
   * Lets the next supervisor's worker boot while the command line is read. Unused, it ends with
   * this process.
   */
  public static void startWorkerEarly() throws IOException {
    HEAD_START.set(new WorkerProcess());
  }

  /** Checks the settings against the servers, and returns the file system's name. */
  String prepare(ClientSettings given) throws FsException, IOException {
    var variables = new HashMap<>(given.env());
    variables.putAll(environment);
    ClientSettings newSettings = given.withEnv(variables);
    WorkerProcess candidate;
    synchronized (this) {
      if (keeper != null) {
        throw new FsException(Errno.EBUSY, "the client is serving; stop it first");
      }
      settings = null;
      candidate = replaceWorker();
    }
    Signal answer = candidate.ask(Signal.prepare(newSettings));
    if (answer == null) {
      throw exitedEarly(candidate);
    }
    synchronized (this) {
      settings = newSettings;
    }
    return Objects.requireNonNull(answer.settings()).name();
  }

  private WorkerProcess replaceWorker() throws IOException {
    if (worker != null) {
      worker.kill();
    }
    WorkerProcess spare = HEAD_START.getAndSet(null);
    worker = spare != null && !spare.gone().isDone() ? spare : new WorkerProcess();
    return worker;
  }

  private static FsException exitedEarly(WorkerProcess process) {
    return new FsException(
        Errno.EIO,
        "the client exited with status " + process.status().join() + " while it started");
  }

  /** Takes over the device and the shared state, and closes those that it held before. */
  synchronized void hold(int device, int state) {
    Arrays.stream(held).forEach(Libc.CLOSE::call);
    held = new int[] {device, state};
  }

  synchronized int[] held() {
    return held.clone();
  }

  synchronized boolean isServing() {
    return keeper != null;
  }

  /** Returns once a worker answers requests. After a failure none runs. */
  void serve() throws FsException {
    var started = new CompletableFuture<@Nullable FsException>();
    synchronized (this) {
      if (settings == null || keeper != null) {
        throw new FsException(Errno.EINVAL, "the client is not prepared to serve");
      }
      var order = new Signal(Signal.VERSION, Signal.Type.SERVE, settings, null, null);
      keeper = Thread.ofPlatform().daemon().name("supervisor").start(() -> keep(order, started));
    }
    if (started.join() instanceof FsException failure) {
      stop();
      throw failure;
    }
  }

  /** Being killed is never the worker's fault, so only its own failures in a row are counted. */
  private void keep(Signal order, CompletableFuture<@Nullable FsException> started) {
    FsException failure = null;
    try {
      for (int failures = 0; failures < MAX_FAILURES; ) {
        WorkerProcess current = nextWorker();
        if (current == null) {
          started.complete(new FsException(Errno.EINTR, "the client was stopped"));
          return;
        }
        try {
          if (current.ask(order, held()) != null) {
            started.complete(null);
            failures = 0;
          } else if (current.status().join() != KILLED) {
            throw exitedEarly(current);
          }
          if (current.gone().join()) {
            current.status().join();
            ended.complete(null);
            return;
          }
        } catch (FsException e) {
          current.kill();
          if (started.complete(e)) {
            return;
          }
          failure = e;
          LOG.warn("cannot take over the mount: {}", e.getMessage());
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50L << failures++));
        }
      }
    } catch (IOException e) {
      failure = new FsException(Errno.EIO, String.valueOf(e.getMessage()), e);
    }
    if (!started.complete(failure)) {
      ended.complete(failure);
    }
  }

  /** Null once the calling keeper has been dismissed. */
  private synchronized @Nullable WorkerProcess nextWorker() throws IOException {
    if (!Thread.currentThread().equals(keeper)) {
      return null;
    }
    if (worker == null || worker.gone().isDone()) {
      LOG.warn(
          "the serving process has ended with status {}; another takes over",
          worker == null
              ? null
              : worker.status().copy().completeOnTimeout(KILLED, 20, TimeUnit.MILLISECONDS).join());
      replaceWorker();
      notifyAll();
    }
    return worker;
  }

  /** Ends the worker as a crash would, which leaves everything to a successor. */
  synchronized void stop() {
    keeper = null;
    settings = null;
    if (worker != null) {
      worker.kill();
    }
    notifyAll();
  }

  /** Returns when all that was written is in the store, however many workers that takes. */
  void drain() throws FsException {
    while (!ended.isDone()) {
      WorkerProcess current = servingWorker();
      if (current.ask(Signal.of(Signal.Type.DRAIN)) != null) {
        return;
      }
      synchronized (this) {
        Monitors.await(
            this, () -> !current.equals(worker) || keeper == null, Duration.ofSeconds(1));
      }
    }
  }

  /** Has the worker save what it holds and end the session, while the kernel still has users. */
  void finish() throws FsException {
    servingWorker().ask(Signal.of(Signal.Type.STOP));
  }

  private synchronized WorkerProcess servingWorker() throws FsException {
    if (keeper == null || worker == null) {
      throw new FsException(Errno.EINVAL, "the client is not serving");
    }
    return worker;
  }

  /** Completes after the unmount with null, or with the reason why no worker can serve. */
  CompletableFuture<@Nullable FsException> ended() {
    return ended;
  }
}
