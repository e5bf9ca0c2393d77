package io.jfscsi.core.meta.redis;

import io.jfscsi.core.FsException;
import java.io.IOException;

/**
 * Leaves a primary as soon as Sentinel names another. The old one may go on taking writes for some
 * seconds, and all of those are lost.
 */
record Failovers(Dialer dialer) implements Subscription.Follower {
  @Override
  public void follow(Dialer.Server server) throws IOException, FsException {
    try (Wire sentinel = dialer.sentinel()) {
      if (!Subscription.subscribe(sentinel, "+switch-master", server).isEmpty()) {
        server.wire().awaitClosed();
        return;
      }
      // The first look covers a switch before the subscription.
      while (dialer.primary().equals(server.host())) {
        sentinel.receive();
      }
      server.wire().close();
    }
  }
}
