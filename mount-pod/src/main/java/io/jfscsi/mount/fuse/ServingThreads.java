package io.jfscsi.mount.fuse;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.SystemException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers each request on the thread that read it. Waking a thread costs more than most answers, so
 * one thread attends the device, and another is called only when requests overlap or one waits.
 */
final class ServingThreads {
  private static final Logger LOG = LoggerFactory.getLogger(ServingThreads.class);
  private static final int ENODEV = 19;
  private static final long SPIN_NANOS = 60_000;
  private static final long TICK_NANOS = 1_000_000;
  private static final long SLOW_NANOS = 100_000;
  private static final int QUIET_TICKS = 10;
  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final long STACK_BYTES = 512 << 10;
  private static final int UNSHRUNK_WAITERS = 2;

  private final Device device;
  private final Slots slots;
  private final int maxThreads;
  private final int maxLockWaiters;
  private final Consumer<Request> answerer;
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private final Thread watch =
      Thread.ofPlatform().daemon().name("fuse-watch").unstarted(this::watch);
  private final AtomicBoolean attended = new AtomicBoolean();
  private final AtomicInteger answering = new AtomicInteger();
  private final Deque<Thread> resting = new ArrayDeque<>();
  private int threads;
  private volatile int lockWaiters;
  private volatile long receivedAt;
  private volatile boolean watchSleeps;
  private volatile boolean spinPays;

  ServingThreads(
      Device device, Slots slots, int maxThreads, int maxLockWaiters, Consumer<Request> answerer) {
    this.maxLockWaiters = maxLockWaiters;
    this.device = device;
    this.slots = slots;
    this.maxThreads = maxThreads;
    this.answerer = answerer;
  }

  synchronized void start(List<Request> unanswered) {
    unanswered.forEach(this::spawn);
    spawn(slots.take());
    watch.start();
  }

  /** Completes when the kernel has ended the mount. */
  CompletableFuture<Boolean> ended() {
    return ended;
  }

  private void spawn(Request slot) {
    threads++;
    Thread.ofPlatform().daemon().name("fuse").stackSize(STACK_BYTES).start(() -> serve(slot));
  }

  private void serve(Request slot) {
    if (slot.isReplayed()) {
      answerer.accept(slot);
    }
    while (!(slot.isShrunk() && leave(slot, maxThreads))) {
      if (!(attended.compareAndSet(false, true) ? answerNext(slot) : rest())) {
        leave(slot, 0);
        return;
      }
    }
  }

  /**
   * Gives up the thread's place if more than this many remain. After a wait for a lock, its slot
   * may not grow back beyond the limit.
   */
  private synchronized boolean leave(Request slot, int kept) {
    if (threads - lockWaiters <= kept) {
      return false;
    }
    slots.give(slot);
    threads--;
    return true;
  }

  private boolean answerNext(Request slot) {
    if (!receive(slot)) {
      ended.complete(true);
      return false;
    }
    receivedAt = System.nanoTime();
    attended.set(false);
    if (answering.getAndIncrement() > lockWaiters) {
      callAnother();
    } else if (watchSleeps) {
      watchSleeps = false;
      LockSupport.unpark(watch);
    }
    answerer.accept(slot);
    answering.decrementAndGet();
    return true;
  }

  /** Polls briefly, as long as requests have been following each other closely, and then sleeps. */
  private boolean receive(Request slot) {
    long start = System.nanoTime();
    while (true) {
      int result = slot.readFrom(device);
      long waited = System.nanoTime() - start;
      if (result > 0) {
        spinPays = waited < 4 * SPIN_NANOS;
        return true;
      } else if (result == -Errno.EAGAIN.number()) {
        if (spinPays && waited < SPIN_NANOS) {
          Libc.SCHED_YIELD.call();
        } else {
          device.await(Duration.ofDays(1));
        }
      } else if (result != -Libc.EINTR && result != -Errno.ENOENT.number()) {
        if (result != -ENODEV) {
          LOG.error("{}", new SystemException("cannot read the FUSE device", -result).getMessage());
        }
        return false;
      }
    }
  }

  /** False if this thread was not needed for a while. */
  private boolean rest() {
    Thread self = Thread.currentThread();
    synchronized (this) {
      resting.addFirst(self);
    }
    long deadline = System.nanoTime() + IDLE_NANOS;
    // Whoever left the device just now may have found no thread to call.
    while (attended.get() && deadline - System.nanoTime() > 0) {
      LockSupport.parkNanos(deadline - System.nanoTime());
      synchronized (this) {
        if (!resting.contains(self)) {
          return true;
        }
      }
    }
    synchronized (this) {
      return !resting.remove(self) || !attended.get();
    }
  }

  private synchronized void callAnother() {
    Thread next = resting.pollFirst();
    if (next != null) {
      LockSupport.unpark(next);
    } else if (threads - lockWaiters < maxThreads && threads < Slots.COUNT) {
      spawn(slots.take());
    }
  }

  /** Looks after the device while a lone request takes long. It sleeps when nothing happens. */
  private void watch() {
    while (!ended.isDone()) {
      long seen = receivedAt;
      long quiet = System.nanoTime() - seen;
      boolean idle = quiet > QUIET_TICKS * TICK_NANOS;
      if (!attended.get()) {
        if (idle || (quiet > SLOW_NANOS && device.await(Duration.ZERO))) {
          callAnother();
        }
      } else if (idle) {
        watchSleeps = true;
        while (watchSleeps && attended.get() && seen == receivedAt) {
          LockSupport.park();
        }
        watchSleeps = false;
      }
      LockSupport.parkNanos(TICK_NANOS);
    }
  }

  /**
   * Until {@link #endLockWait}, the thread does not count against the limit: what it waits for may
   * need another.
   */
  void beginLockWait(Request request) {
    int waiters;
    synchronized (this) {
      waiters = lockWaiters + 1;
      lockWaiters = waiters;
    }
    if (waiters > UNSHRUNK_WAITERS) {
      request.shrink();
    }
  }

  /** As {@link #beginLockWait}, for a wait that may be refused because nothing is changed yet. */
  synchronized void queueForLock(Request request) throws FsException {
    if (lockWaiters >= maxLockWaiters) {
      throw new FsException(
          Errno.ENOLCK, "at most " + maxLockWaiters + " callers can wait for locks");
    }
    beginLockWait(request);
  }

  synchronized void endLockWait() {
    lockWaiters = lockWaiters - 1;
  }
}
