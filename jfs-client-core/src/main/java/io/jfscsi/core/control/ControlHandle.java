package io.jfscsi.core.control;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An open control file: requests in, replies out, one command at a time. It is a stream, so offsets
 * mean nothing.
 */
final class ControlHandle implements Handle {
  private static final int MOST_REQUEST_BYTES = 8 << 20;
  private static final long PROGRESS_MILLIS = 250;

  // For incomplete requests, over all handles. Users cannot take root's.
  private static final Semaphore USERS_ROOM = new Semaphore(2 * MOST_REQUEST_BYTES);
  private static final Semaphore ROOTS_ROOM = new Semaphore(2 * MOST_REQUEST_BYTES);

  private final Dispatcher dispatcher;
  private final Caller caller;
  private final Semaphore room;
  private ByteArrayOutputStream request = new ByteArrayOutputStream();
  private long expectedBytes = -1;
  private ByteBuffer reply = ByteBuffer.allocate(0);
  private @Nullable Job running;

  ControlHandle(Dispatcher dispatcher, Caller caller) {
    this.dispatcher = dispatcher;
    this.caller = caller;
    room = caller.isRoot() ? ROOTS_ROOM : USERS_ROOM;
  }

  synchronized void write(byte[] data) throws FsException {
    if (running != null) {
      throw new FsException(Errno.EBUSY, "a command is still running");
    }
    if (!room.tryAcquire(data.length)) {
      dropRequest();
      throw new FsException(Errno.EAGAIN, "too many requests are incomplete");
    }
    request.writeBytes(data);
    if (expectedBytes < 0 && request.size() >= Request.HEADER_BYTES) {
      expectedBytes =
          Request.HEADER_BYTES
              + Integer.toUnsignedLong(ByteBuffer.wrap(request.toByteArray()).getInt(4));
    }
    if (expectedBytes > MOST_REQUEST_BYTES
        || (expectedBytes >= 0 && request.size() > expectedBytes)) {
      dropRequest();
      throw new FsException(Errno.EINVAL, "the request is too long");
    }
    if (request.size() == expectedBytes) {
      byte[] message = request.toByteArray();
      dropRequest();
      var job = new Job(caller);
      running = job;
      reply = ByteBuffer.allocate(0);
      dispatcher.start(message, job, frame -> finish(job, frame));
    }
  }

  private void dropRequest() {
    room.release(request.size());
    request = new ByteArrayOutputStream();
    expectedBytes = -1;
  }

  private synchronized void finish(Job job, byte[] frame) {
    byte[] progress = job.progressFrame();
    reply =
        ByteBuffer.allocate(reply.remaining() + progress.length + frame.length)
            .put(reply)
            .put(progress)
            .put(frame)
            .flip();
    running = null;
    notifyAll();
  }

  @Override
  public synchronized byte[] read(long offset, int size) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PROGRESS_MILLIS);
    while (running != null && !reply.hasRemaining()) {
      long left = deadline - System.nanoTime();
      if (left > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } else {
        reply = ByteBuffer.wrap(running.progressFrame());
      }
    }
    byte[] bytes = new byte[Math.min(size, reply.remaining())];
    reply.get(bytes);
    return bytes;
  }

  @Override
  public synchronized void close() {
    dropRequest();
    if (running != null) {
      running.cancel();
    }
  }
}
