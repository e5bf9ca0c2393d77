package io.jfscsi.core.meta.redis;

import io.jfscsi.core.FsException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.exceptions.JedisConnectionException;

/** Follows a channel on a thread of its own for as long as a link lives, across its connections. */
final class Subscription {
  private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);
  private static final Duration PAUSE = Duration.ofMillis(500);

  interface Follower {
    /** Listens while the server is the link's. It is called again after it returns or fails. */
    void follow(Dialer.Server server) throws IOException, FsException;
  }

  private Subscription() {}

  static void start(String purpose, Link link, Follower follower) {
    Thread.ofPlatform()
        .daemon()
        .name(purpose)
        .start(() -> {
          while (!link.isClosed()) {
            try {
              follower.follow(link.run((_, _) -> link.server()));
            } catch (IOException | FsException | JedisConnectionException e) {
              LOG.debug("cannot {}: {}", purpose, e.getMessage());
            }
            LockSupport.parkNanos(PAUSE.toNanos());
          }
        });
  }

  /** Subscribes on a connection that is to end with the server's. Returns the error, or "". */
  static String subscribe(Wire subscriber, String channel, Dialer.Server server)
      throws IOException {
    server.wire().closeAlso(subscriber);
    return subscriber.exchange(List.of(Command.of("SUBSCRIBE", channel))).getFirst().error();
  }
}
