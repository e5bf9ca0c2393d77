package io.jfscsi.core.meta;

import io.jfscsi.core.FsException;
import io.jfscsi.core.threads.Background;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/**
 * Keeps a few large commits under way, so that the client prepares one while the engine applies
 * another. Results reach the caller's thread in order.
 */
final class Pipeline<T> implements AutoCloseable {
  static final int WIDTH = 3;

  private final int width;
  private final Consumer<T> results;
  private final Background background;
  private final Deque<Background.Task<T>> running = new ArrayDeque<>();

  Pipeline(int width, Consumer<T> results) {
    this.width = width;
    this.results = results;
    background = new Background(width);
  }

  void start(Background.Work<T> work) throws FsException {
    if (running.size() == width) {
      awaitOne();
    }
    running.add(background.start(work));
  }

  /** False if nothing was under way. */
  boolean awaitOne() throws FsException {
    if (running.isEmpty()) {
      return false;
    }
    results.accept(running.remove().join());
    return true;
  }

  void awaitAll() throws FsException {
    while (!running.isEmpty()) {
      awaitOne();
    }
  }

  /** Returns once nothing is under way. */
  @Override
  public void close() {
    background.close();
  }
}
