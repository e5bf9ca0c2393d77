package io.jfscsi.core.threads;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on a bounded number of threads. The first failure stops the rest and is thrown to the
 * submitter.
 */
public final class Workers implements AutoCloseable {
  public interface Task {
    void run() throws FsException, IOException;
  }

  private final int count;
  private final Semaphore idle;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().daemon().name("worker-", 0).factory());
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  public Workers(int count) {
    this.count = count;
    idle = new Semaphore(count);
  }

  /** Waits until a thread is free. */
  public void submit(Task task) throws FsException {
    acquire(1);
    threads.execute(() -> {
      try {
        task.run();
      } catch (FsException | IOException | RuntimeException | Error e) {
        failure.compareAndSet(null, e);
      } finally {
        idle.release();
      }
    });
  }

  /** Waits for all tasks so far. */
  public void await() throws FsException {
    acquire(count);
    idle.release(count);
  }

  private void acquire(int permits) throws FsException {
    try {
      idle.acquire(permits);
    } catch (InterruptedException e) {
      throw interrupted();
    }
    switch (failure.get()) {
      case null -> {}
      case FsException e -> throw e;
      case RuntimeException e -> throw e;
      case Error e -> throw e;
      case Throwable e -> throw new FsException(Errno.EIO, String.valueOf(e.getMessage()), e);
    }
  }

  /** The failure of a wait that was interrupted. It marks the thread again. */
  public static FsException interrupted() {
    Thread.currentThread().interrupt();
    return new FsException(Errno.EINTR, "interrupted");
  }

  /** Returns once the running tasks have ended. */
  @Override
  public void close() {
    threads.close();
  }
}
