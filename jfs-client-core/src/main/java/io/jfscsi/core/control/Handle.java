package io.jfscsi.core.control;

/** An open virtual file. */
interface Handle {
  byte[] read(long offset, int size) throws InterruptedException;

  default void close() {}
}
