package io.jfscsi.core.control;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Caller;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/**
 * An open control file: requests in, replies out, one command at a time. It is a stream, so offsets
 * mean nothing.
 */
final class ControlHandle implements Handle {
  private static final int MOST_REQUEST_BYTES = 8 << 20;
  private static final long PROGRESS_MILLIS = 250;

  /** A request is copied as it grows, and its paths become strings. */
  private static final int COPIES_OF_REQUEST = 6;

  private final Dispatcher dispatcher;
  private final Caller caller;

  private ByteArrayOutputStream request = new ByteArrayOutputStream();
  private long expectedBytes = -1;
  private ByteBuffer reply = ByteBuffer.allocate(0);

  /** The command that is being written, is running, or has its reply here. */
  private Job job;

  private boolean running;
  private boolean closed;

  ControlHandle(Dispatcher dispatcher, Caller caller) {
    this.dispatcher = dispatcher;
    this.caller = caller;
    job = dispatcher.newJob(caller);
  }

  synchronized void write(byte[] data) throws FsException {
    if (running) {
      throw new FsException(Errno.EBUSY, "a command is still running");
    }
    if (request.size() == 0) {
      dropReply();
      job = dispatcher.newJob(caller);
    }
    try {
      job.hold((long) COPIES_OF_REQUEST * data.length);
    } catch (FsException e) {
      dropRequest();
      throw e;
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
      request = new ByteArrayOutputStream();
      expectedBytes = -1;
      running = true;
      dispatcher.start(message, job, this::finish);
    }
  }

  private void dropRequest() {
    job.holdAtMost(0);
    request = new ByteArrayOutputStream();
    expectedBytes = -1;
  }

  private void dropReply() {
    reply = ByteBuffer.allocate(0);
    dispatcher.releaseIfEnded(job);
  }

  private synchronized void finish(byte[] frame) {
    byte[] progress = job.progressFrame();
    reply =
        ByteBuffer.allocate(reply.remaining() + progress.length + frame.length)
            .put(reply)
            .put(progress)
            .put(frame)
            .flip();
    running = false;
    if (closed) {
      dropReply();
    }
    notifyAll();
  }

  @Override
  public synchronized byte[] read(long offset, int size) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PROGRESS_MILLIS);
    while (running && !reply.hasRemaining()) {
      long left = deadline - System.nanoTime();
      if (left > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } else {
        reply = ByteBuffer.wrap(job.progressFrame());
      }
    }
    byte[] bytes = new byte[Math.min(size, reply.remaining())];
    reply.get(bytes);
    if (!running && bytes.length > 0 && !reply.hasRemaining()) {
      dropReply();
    }
    return bytes;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (running) {
      job.cancel();
    } else {
      dropReply();
    }
  }
}
