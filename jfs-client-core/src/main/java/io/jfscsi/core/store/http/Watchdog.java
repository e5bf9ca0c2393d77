package io.jfscsi.core.store.http;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** Closes connections that are past their deadline, busy or idle. With none, it has no thread. */
final class Watchdog {
  private static final long TICK_NANOS = 100_000_000;

  private final Set<Wire> wires = ConcurrentHashMap.newKeySet();
  private boolean running;

  synchronized void watch(Wire wire) {
    wires.add(wire);
    if (!running) {
      running = true;
      Thread.ofPlatform().daemon().name("http-watchdog").start(this::patrol);
    }
  }

  void closeAll() {
    wires.forEach(Wire::close);
  }

  private void patrol() {
    while (hasWork()) {
      LockSupport.parkNanos(TICK_NANOS);
      long now = System.nanoTime();
      wires.forEach(wire -> wire.closeIfOverdue(now));
      wires.removeIf(wire -> !wire.isOpen());
    }
  }

  private synchronized boolean hasWork() {
    running = !wires.isEmpty();
    return running;
  }
}
