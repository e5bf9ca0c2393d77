package io.jfscsi.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.Volume;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs control commands, each on a thread of its own, and turns their outcome into a last frame.
 */
final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

  /** Running or waiting: once for root, and once for all other users together. */
  private static final int MOST_JOBS = 32;

  /** A reply is copied as it grows, and on its way to the handle. */
  private static final int COPIES_OF_REPLY = 4;

  private static final int SMALL_REPLY_BYTES = 4096;
  private static final Duration CANCEL_CHECK = Duration.ofMillis(250);
  private static final int MOST_COMPACTIONS = 8;

  private final Volume volume;
  private final Host host;

  private final Room rootsRoom = new Room(Runtime.getRuntime().maxMemory());
  private final Room usersRoom = new Room(Runtime.getRuntime().maxMemory());
  private final Set<Job> jobs = ConcurrentHashMap.newKeySet();

  Dispatcher(Volume volume, Host host) {
    this.volume = volume;
    this.host = host;
  }

  Job newJob(Caller caller) {
    return new Job(caller, caller.isRoot() ? rootsRoom : usersRoom);
  }

  /** For when a job's reply is no longer needed. One in the background frees its own memory. */
  void releaseIfEnded(Job job) {
    if (!jobs.contains(job)) {
      job.holdAtMost(0);
    }
  }

  void start(byte[] message, Job job, Consumer<byte[]> reply) {
    try {
      Request request = Request.decode(message);
      boolean background = request instanceof Request.Warm warm && warm.background();
      byte[] started = background ? data(new Replies.Cached(0, 0, 0, 0, Map.of())) : null;
      admit(job);
      if (started != null) {
        reply.accept(started);
      }
      Thread.ofPlatform()
          .daemon()
          .name("control")
          .start(() -> {
            byte[] frame = errno(Errno.EIO);
            try {
              frame = answer(request, job, background);
            } finally {
              job.holdAtMost(background || frame.length < SMALL_REPLY_BYTES ? 0 : frame.length);
              jobs.remove(job);
              if (!background) {
                reply.accept(frame);
              }
            }
          });
    } catch (FsException e) {
      job.holdAtMost(0);
      reply.accept(errno(e.errno()));
    }
  }

  private synchronized void admit(Job job) throws FsException {
    if (jobs.stream().filter(other -> other.room.equals(job.room)).count() >= MOST_JOBS) {
      throw new FsException(Errno.EAGAIN, "too many commands are running");
    }
    jobs.add(job);
  }

  void stop() {
    jobs.forEach(Job::cancel);
  }

  private byte[] answer(Request request, Job job, boolean background) {
    try {
      while (!job.room.takeTurn(CANCEL_CHECK)) {
        job.advance(0, 0);
      }
      try {
        Object result = run(request, job);
        if (result == null) {
          return new byte[1];
        }
        job.hold(COPIES_OF_REPLY * jsonBytes(result));
        return data(result);
      } finally {
        job.room.endTurn();
      }
    } catch (CancellationException | InterruptedException e) {
      return errno(Errno.EINTR);
    } catch (FsException e) {
      if (background || e.errno() == Errno.EIO) {
        LOG.warn("a command through .control failed: {}", e.getMessage());
      }
      return refusal(request, e);
    } catch (RuntimeException e) {
      LOG.error("a command through .control failed", e);
      return errno(Errno.EIO);
    }
  }

  /** JuiceFS takes a bare EINVAL to these two for an old mount, and asks again in another way. */
  private static byte[] refusal(Request request, FsException e) {
    return switch (request) {
      case Request.Info info ->
          data(
              new Replies.Info(
                  info.inode(),
                  true,
                  String.valueOf(e.getMessage()),
                  new Replies.Totals(0, 0, 0, 0),
                  null,
                  null,
                  null,
                  null,
                  null,
                  null,
                  false));
      case Request.Summarize summary ->
          data(
              new Replies.Summary(
                  e.errno().number(), new Replies.Tree(summary.inode(), "", 0, 0, 0, 0, null)));
      default -> errno(e.errno());
    };
  }

  private @Nullable Object run(Request request, Job job) throws FsException {
    var scope = new Scope(volume.engine(), volume.meta(), job.caller);
    return switch (request) {
      case Request.Remove remove -> {
        remove(remove, scope, job);
        yield null;
      }
      case Request.Clone clone -> {
        copy(clone, scope, job);
        yield null;
      }
      case Request.Compact compact -> {
        compact(compact, scope, job);
        yield null;
      }
      case Request.Warm warm -> new Warming(volume, warm, job).run(scope);
      case Request.Info info -> new Inspection(volume, scope, job).describe(info);
      case Request.Summarize summary ->
          new Replies.Summary(
              0,
              new Summarizing(volume, job, summary.strict())
                  .tree(scope.reach(summary.inode()), summary.depth(), summary.entries()));
    };
  }

  private void remove(Request.Remove request, Scope scope, Job job) throws FsException {
    scope.reach(request.parent());
    if (request.skipTrash() && !job.caller.isRoot()) {
      throw new FsException(Errno.EPERM, "only root may skip the trash");
    }
    try {
      volume
          .meta()
          .trees()
          .remove(
              job.caller,
              request.parent(),
              request.name(),
              request.skipTrash(),
              count -> job.advance(count, 0));
    } finally {
      host.entryChanged(request.parent(), request.name());
    }
  }

  private void copy(Request.Clone request, Scope scope, Job job) throws FsException {
    scope.reach(request.source());
    scope.reach(request.parent());
    host.flushAll();
    volume
        .meta()
        .trees()
        .copy(
            job.caller,
            request.source(),
            request.parent(),
            request.name(),
            request.preserve(),
            request.umask(),
            count -> job.advance(count, count));
    host.entryChanged(request.parent(), request.name());
  }

  private void compact(Request.Compact request, Scope scope, Job job) throws FsException {
    Node top = scope.reach(request.inode());
    if (volume.meta().options().readOnly()) {
      throw new FsException(Errno.EROFS, "the mount is read-only");
    }
    host.flushAll();
    try (var workers = new Workers(Math.clamp(request.threads(), 1, MOST_COMPACTIONS))) {
      var last = new AtomicLong();
      var chunks =
          new ChunkBatches(
              volume.engine(),
              (file, _, records) -> {
                if (records.size() > 1 && last.getAndSet(file.inode()) != file.inode()) {
                  job.advance(1, 0);
                  workers.submit(() -> {
                    try {
                      host.compact(file.inode());
                    } catch (FsException e) {
                      if (e.errno() != Errno.ESTALE) {
                        throw e;
                      }
                    }
                    job.advance(0, 1);
                  });
                }
              });
      TreeWalk.forEach(
          volume,
          job,
          top,
          true,
          node -> {
            job.advance(0, 0);
            if (node.attr().isFile()) {
              volume.meta().access().require(job.caller, node.attr(), Access.WRITE);
              chunks.add(node);
            }
          });
      chunks.flush();
      workers.await();
    }
  }

  private static byte[] errno(Errno errno) {
    return new byte[] {(byte) errno.number()};
  }

  /** The size of a reply, without making it. */
  private static long jsonBytes(Object reply) {
    var count = new LongAdder();
    writeJson(
        reply,
        new OutputStream() {
          @Override
          public void write(int one) {
            count.increment();
          }

          @Override
          public void write(byte[] bytes, int from, int length) {
            count.add(length);
          }
        });
    return count.sum();
  }

  private static void writeJson(Object reply, OutputStream out) {
    try (var text = new OutputStreamWriter(out, UTF_8)) {
      Replies.JSON.toJson(reply, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static byte[] data(Object reply) {
    var out = new ByteArrayOutputStream();
    writeJson(reply, out);
    byte[] json = out.toByteArray();
    return ByteBuffer.allocate(5 + json.length)
        .put(Request.DATA)
        .putInt(json.length)
        .put(json)
        .array();
  }
}
