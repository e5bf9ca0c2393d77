package io.jfscsi.core.meta.redis;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.PushConsumerChain;
import redis.clients.jedis.PushConsumerChainImpl;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.RedisInputStream;
import redis.clients.jedis.util.RedisOutputStream;

/**
 * One connection on which many threads pipeline. It has no reader thread: the caller that has
 * waited longest reads, so a lone caller pays for no hand-off.
 */
final class Wire implements AutoCloseable {
  private static final int BUFFER_BYTES = 32 << 10;

  /** Deadlines are watched from outside, because sockets have none for writes. */
  private static final ScheduledThreadPoolExecutor WATCHDOG =
      new ScheduledThreadPoolExecutor(
          1, Thread.ofPlatform().daemon().name("redis-deadlines").factory());

  /** Only RESP3 has them. */
  private static final PushConsumerChain NO_PUSHES = PushConsumerChainImpl.of();

  private record Turn(Thread thread, long since) {}

  private final Closeable socket;
  private final RedisInputStream in;
  private final RedisOutputStream out;
  private final ReentrantLock writing = new ReentrantLock();
  private final Queue<Turn> turns = new ConcurrentLinkedQueue<>();
  private final List<Wire> dependants = new ArrayList<>();
  private final Future<?> watch;
  private volatile @Nullable String failure;

  Wire(Closeable socket, InputStream input, OutputStream output, Duration timeout) {
    this.socket = socket;
    in = new RedisInputStream(input, BUFFER_BYTES);
    out = new RedisOutputStream(output, BUFFER_BYTES);
    long tick = timeout.toNanos() / 4;
    watch =
        WATCHDOG.scheduleWithFixedDelay(
            () -> {
              Turn oldest = turns.peek();
              if (oldest != null && System.nanoTime() - oldest.since() > timeout.toNanos()) {
                failSilent(timeout);
              }
            },
            tick,
            tick,
            TimeUnit.NANOSECONDS);
  }

  /** Sends the commands back to back, and returns a reply for each. Any failure closes the wire. */
  List<Reply> exchange(List<Command> commands) throws IOException {
    var turn = new Turn(Thread.currentThread(), System.nanoTime());
    boolean interrupted = Thread.interrupted();
    boolean inStep = false;
    try {
      send(turn, commands);
      while (!turn.equals(turns.peek()) && failure == null) {
        LockSupport.park(this);
        interrupted |= Thread.interrupted();
      }
      if (failure != null) {
        throw new IOException(failure);
      }
      var replies = new ArrayList<Reply>(commands.size());
      while (replies.size() < commands.size()) {
        replies.add(receive());
      }
      turns.remove();
      inStep = true;
      Turn next = turns.peek();
      if (next != null) {
        LockSupport.unpark(next.thread());
      }
      return replies;
    } catch (IOException | JedisConnectionException e) {
      fail(String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage()));
      throw new IOException(failure, e);
    } finally {
      if (!inStep) {
        close();
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void send(Turn turn, List<Command> commands) throws IOException {
    writing.lock();
    try {
      turns.add(turn);
      for (Command command : commands) {
        command.writeTo(out);
      }
      // A writer that waits for the lock will flush these commands with its own.
      if (!writing.hasQueuedThreads()) {
        out.flush();
      }
    } finally {
      writing.unlock();
    }
  }

  /** The next reply or message. For a subscriber, which alone reads from its wire. */
  Reply receive() {
    try {
      return new Reply(Protocol.read(in, NO_PUSHES));
    } catch (JedisDataException error) {
      return new Reply(error);
    }
  }

  /** Sends commands whose replies come through {@link #receive}. */
  void post(List<Command> commands) throws IOException {
    for (Command command : commands) {
      command.writeTo(out);
    }
    out.flush();
  }

  /** Closes the wire after a time, unless the result is cancelled. */
  Future<?> closeAfter(Duration time) {
    return WATCHDOG.schedule(() -> failSilent(time), time.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Has the other wire close when this one does. */
  synchronized void closeAlso(Wire other) {
    dependants.removeIf(wire -> !wire.isOpen());
    dependants.add(other);
    if (!isOpen()) {
      other.close();
    }
  }

  synchronized void awaitClosed() throws IOException {
    try {
      while (isOpen()) {
        wait();
      }
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
  }

  private void failSilent(Duration time) {
    fail("no answer for " + time.toMillis() + " ms");
  }

  boolean isOpen() {
    return failure == null;
  }

  private synchronized void fail(String cause) {
    if (failure == null) {
      failure = cause;
      watch.cancel(false);
      dependants.forEach(Wire::close);
      notifyAll();
      turns.forEach(turn -> LockSupport.unpark(turn.thread()));
      try {
        socket.close();
      } catch (IOException e) {
        failure = cause + "; " + e.getMessage();
      }
    }
  }

  @Override
  public void close() {
    fail("the connection is closed");
  }
}
