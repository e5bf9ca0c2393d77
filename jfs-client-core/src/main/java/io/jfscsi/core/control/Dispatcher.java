package io.jfscsi.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.Volume;
import java.nio.ByteBuffer;
import java.util.IntSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs control commands, each on a thread of its own, and turns their outcome into a last frame.
 */
final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
  // These two hold once for root, and once for all other users together.
  private static final int MOST_JOBS = 32;
  private static final int MOST_REQUEST_BYTES = 16 << 20;
  private static final int MOST_COMPACTIONS = 8;

  private final Volume volume;
  private final Host host;

  /** With the size of each one's request. */
  private final Map<Job, Integer> jobs = new ConcurrentHashMap<>();

  Dispatcher(Volume volume, Host host) {
    this.volume = volume;
    this.host = host;
  }

  void start(byte[] message, Job job, Consumer<byte[]> reply) {
    try {
      Request request = Request.decode(message);
      admit(job, message.length);
      boolean background = request instanceof Request.Warm warm && warm.background();
      if (background) {
        reply.accept(data(new Replies.Cached(0, 0, 0, 0, Map.of())));
      }
      Thread.ofPlatform()
          .daemon()
          .name("control")
          .start(() -> {
            byte[] frame = errno(Errno.EIO);
            try {
              frame = answer(request, job, background);
            } finally {
              jobs.remove(job);
              if (!background) {
                reply.accept(frame);
              }
            }
          });
    } catch (FsException e) {
      reply.accept(errno(e.errno()));
    }
  }

  private synchronized void admit(Job job, int requestBytes) throws FsException {
    IntSummaryStatistics running =
        jobs.entrySet().stream()
            .filter(other -> other.getKey().caller.isRoot() == job.caller.isRoot())
            .mapToInt(Map.Entry::getValue)
            .summaryStatistics();
    if (running.getCount() >= MOST_JOBS || running.getSum() + requestBytes > MOST_REQUEST_BYTES) {
      throw new FsException(Errno.EAGAIN, "too many commands are running");
    }
    jobs.put(job, requestBytes);
  }

  void stop() {
    jobs.keySet().forEach(Job::cancel);
  }

  private byte[] answer(Request request, Job job, boolean background) {
    try {
      Object result = run(request, job);
      return result == null ? new byte[1] : data(result);
    } catch (CancellationException e) {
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
          job.caller,
          top,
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

  private static byte[] data(Object reply) {
    byte[] json = Replies.JSON.toJson(reply).getBytes(UTF_8);
    return ByteBuffer.allocate(5 + json.length)
        .put(Request.DATA)
        .putInt(json.length)
        .put(json)
        .array();
  }
}
