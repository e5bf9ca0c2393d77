package io.jfscsi.core.store.http;

import io.jfscsi.core.threads.Sweeper;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Closes connections that are past their deadline, busy or idle. One thread patrols for all
 * watchdogs, since a member of a large cache group has one for each peer.
 */
final class Watchdog {
  private static final Map<Wire, Watchdog> WIRES = new ConcurrentHashMap<>();
  private static final Sweeper PATROL =
      new Sweeper("http-watchdog", Duration.ofMillis(100), Watchdog::patrol);

  void watch(Wire wire) {
    WIRES.put(wire, this);
    PATROL.wake();
  }

  void closeAll() {
    WIRES.forEach((wire, owner) -> {
      if (owner == this) {
        wire.close();
      }
    });
  }

  private static boolean patrol() {
    long now = System.nanoTime();
    WIRES.keySet().forEach(wire -> wire.closeIfOverdue(now));
    WIRES.keySet().removeIf(wire -> !wire.isOpen());
    return !WIRES.isEmpty();
  }
}
