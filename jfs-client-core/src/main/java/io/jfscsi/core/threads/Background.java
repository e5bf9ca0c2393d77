package io.jfscsi.core.threads;

import io.jfscsi.core.FsException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Computes results ahead of the thread that needs them. Work never waits for other work. */
public final class Background implements AutoCloseable {
  public interface Work<T> {
    T run() throws FsException;
  }

  public record Task<T>(Future<T> future) {
    public T join() throws FsException {
      try {
        return future.get();
      } catch (InterruptedException e) {
        throw Workers.interrupted();
      } catch (ExecutionException e) {
        switch (e.getCause()) {
          case FsException cause -> throw cause;
          case RuntimeException cause -> throw cause;
          case null, default -> throw new IllegalStateException(e);
        }
      }
    }
  }

  private final ThreadPoolExecutor pool;

  public Background(int threads) {
    pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().daemon().name("ahead-", 0).factory());
  }

  /** The caller bounds how many tasks it starts before it joins them. */
  public <T> Task<T> start(Work<T> work) {
    return new Task<>(pool.submit(work::run));
  }

  /**
   * Drops the work that has not begun. The rest is not interrupted, as it shares connections with
   * others.
   */
  @Override
  public void close() {
    pool.getQueue().clear();
    pool.close();
  }
}
