package io.jfscsi.core.meta.redis;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.EngineOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The connection to a volume's server, made again for as long as the retry budget lasts. */
final class Link implements AutoCloseable {
  /** Errors that end with a restart, a failover or a move of the volume's slot. */
  static final Pattern PASSING =
      Pattern.compile(
          "(?s).*\\b(LOADING|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|MOVED|ASK|BUSY|NOREPLICAS|MISCONF)\\b.*");

  private static final Logger LOG = LoggerFactory.getLogger(Link.class);

  /** Work on one connection. {@code repeat} says that an earlier try may have reached a server. */
  interface Work<T> {
    T run(Wire wire, boolean repeat) throws IOException, FsException;
  }

  private final RedisUrl url;
  private final Dialer dialer;
  private final Duration budget;
  private final Duration leastPause;
  private final Duration longestPause;
  private final AtomicBoolean down = new AtomicBoolean();
  private final AtomicReference<Dialer.@Nullable Server> server = new AtomicReference<>();
  private volatile boolean closed;
  private long failedAt = System.nanoTime();
  private IOException lastFailure = new IOException();

  Link(RedisUrl url, EngineOptions options) throws FsException {
    this.url = url;
    dialer = new Dialer(url, options);
    budget = options.retryBudget();
    leastPause = url.duration("min_retry_backoff", Duration.ofMillis(10));
    longestPause = url.duration("max_retry_backoff", Duration.ofMillis(500));
    String policy =
        run(options.waitAtStart() ? budget : Duration.ZERO, (_, _) -> server().evictionPolicy());
    // The other policies evict only keys that expire, and no record of a volume does.
    if (policy.startsWith("allkeys")) {
      close();
      throw new FsException(
          Errno.EINVAL,
          "Redis at "
              + url
              + " would drop files when it is full: change its maxmemory-policy from "
              + policy
              + " to noeviction");
    }
  }

  Dialer dialer() {
    return dialer;
  }

  boolean isClosed() {
    return closed;
  }

  Dialer.Server server() {
    return Objects.requireNonNull(server.get());
  }

  /** Sends commands that are safe to repeat. */
  List<Reply> send(List<Command> commands) throws FsException {
    return run((wire, _) -> exchange(wire, commands));
  }

  List<Reply> exchange(Wire wire, List<Command> commands) throws IOException, FsException {
    List<Reply> replies = wire.exchange(commands);
    for (Reply reply : replies) {
      check(reply);
    }
    return replies;
  }

  Reply send(Command command) throws FsException {
    return send(List.of(command)).getFirst();
  }

  /** Turns an error into the exception that {@link #run} expects. */
  Reply check(Reply reply) throws IOException, FsException {
    String error = reply.error();
    if (error.isEmpty()) {
      return reply;
    }
    if (PASSING.matcher(error).matches()) {
      throw new IOException(error);
    }
    if (error.contains("OOM ")) {
      throw new FsException(Errno.ENOSPC, "Redis at " + url + " is out of memory");
    }
    if (error.contains("WRONGTYPE")) {
      throw new FsException(Errno.EIO, url + " holds data that is not a volume's");
    }
    throw new FsException(
        error.contains("NOPERM") ? Errno.EACCES : Errno.EIO,
        "Redis at " + url + " answered: " + error);
  }

  <T> T run(Work<T> work) throws FsException {
    return run(budget, work);
  }

  private <T> T run(Duration patience, Work<T> work) throws FsException {
    long start = System.nanoTime();
    long pause = leastPause.toNanos();
    for (boolean repeat = false; ; repeat = true) {
      Wire wire = null;
      try {
        Dialer.Server current = server.get();
        wire =
            current != null && current.wire().isOpen()
                ? current.wire()
                : reconnect(System.nanoTime());
        T result = work.run(wire, repeat);
        if (down.get() && down.getAndSet(false)) {
          LOG.info("Redis at {} answers again", url);
        }
        return result;
      } catch (IOException e) {
        if (wire != null) {
          wire.close();
        }
        String cause = "cannot reach Redis at " + url + ": " + e.getMessage();
        if (closed || System.nanoTime() - start >= patience.toNanos()) {
          throw new FsException(Errno.EIO, cause, e);
        }
        if (repeat) {
          if (!down.getAndSet(true)) {
            LOG.warn("{}; retrying for up to {} s", cause, patience.toSeconds());
          }
          boolean interrupted = Thread.interrupted();
          LockSupport.parkNanos(pause);
          if (interrupted) {
            Thread.currentThread().interrupt();
          }
          pause = Math.min(2 * pause, longestPause.toNanos());
        }
      }
    }
  }

  /** Callers that waited for one attempt share its outcome. */
  private synchronized Wire reconnect(long askedAt) throws IOException, FsException {
    Dialer.Server current = server.get();
    if (current != null && current.wire().isOpen()) {
      return current.wire();
    }
    if (closed) {
      throw new IOException("this client is closed");
    }
    if (failedAt - askedAt > 0) {
      throw new IOException(lastFailure.getMessage(), lastFailure);
    }
    try {
      Dialer.Server fresh = dialer.dial();
      server.set(fresh);
      if (closed) {
        fresh.wire().close();
      }
      return fresh.wire();
    } catch (IOException e) {
      failedAt = System.nanoTime();
      lastFailure = e;
      throw e;
    } catch (FsException refusal) {
      // Later on it is an outage like any other, because a commit's fate may be unknown.
      if (current == null) {
        throw refusal;
      }
      throw new IOException(refusal.getMessage(), refusal);
    }
  }

  @Override
  public void close() {
    closed = true;
    server().wire().close();
  }
}
