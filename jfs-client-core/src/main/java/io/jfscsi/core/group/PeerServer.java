package io.jfscsi.core.group;

import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.store.http.HttpListener;
import io.jfscsi.core.store.http.Request;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.message.BasicClassicHttpResponse;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers other members: {@code /read/BLOCK/OFFSET/LENGTH}, the same with {@code /peek} for a
 * cached block only, {@code /warm/BLOCK}, {@code /has/BLOCK}, {@code /evict/BLOCK} and {@code
 * /hello/MEMBER}.
 */
final class PeerServer implements HttpListener.Handler {
  /** The member works, but the caller must ask the store itself. */
  static final int CANNOT_SERVE = 404;

  private static final Logger LOG = LoggerFactory.getLogger(PeerServer.class);
  private static final Metric.Counter SENT =
      Metrics.counter("remotecache_sent_bytes", "Bytes served to the cache group");
  private static final Metric.Counter REFUSED =
      Metrics.counter(
          "remotecache_refused", "Requests that came without proof of the volume's credentials");
  private static final Pattern TARGET =
      Pattern.compile("/(read|peek|warm|has|evict|hello)/(\\w+)(?:/(\\d{1,8})/(\\d{1,8}))?\\?\\w+");
  private static final int MAX_ANSWERING_BYTES = 64 << 20;
  private static final int MEMORY_WAIT_SECONDS = 5;

  private final PeerKey key;
  private final CacheGroup.Share share;
  private final Greeting greeting;
  private final Semaphore memory = new Semaphore(MAX_ANSWERING_BYTES, true);
  // Fetches hang while the store is down, and must leave memory for the blocks that are cached.
  private final Semaphore fetching = new Semaphore(MAX_ANSWERING_BYTES / 2, true);

  PeerServer(PeerKey key, CacheGroup.Share share, Greeting greeting) {
    this.key = key;
    this.share = share;
    this.greeting = greeting;
  }

  private interface Source {
    boolean fill(MemorySegment into) throws FsException;
  }

  interface Greeting {
    void from(String memberId) throws FsException;
  }

  @Override
  public void handle(ClassicHttpRequest request, HttpListener.Reply reply) throws IOException {
    String target = String.valueOf(request.getPath());
    Header proof = request.getFirstHeader(PeerKey.HEADER);
    if (proof == null || !PeerKey.matches(key.signRequest(target), proof.getValue())) {
      REFUSED.increment();
      refuse(403, reply);
      return;
    }
    try {
      route(target, reply);
    } catch (FsException e) {
      LOG.debug("Cannot serve {}: {}", target, e.getMessage());
      refuse(CANNOT_SERVE, reply);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      refuse(CANNOT_SERVE, reply);
    }
  }

  private void route(String target, HttpListener.Reply reply)
      throws IOException, FsException, InterruptedException {
    Matcher parts = TARGET.matcher(target);
    String action = parts.matches() ? parts.group(1) : "";
    Block block = action.isEmpty() ? null : Block.parse(parts.group(2));
    if (action.equals("hello")) {
      greeting.from(parts.group(2));
      answer(target, Request.NO_BODY, reply);
    } else if (block != null && action.equals("warm")) {
      share.keep(block);
      answer(target, Request.NO_BODY, reply);
    } else if (block != null && action.equals("evict")) {
      share.evict(block);
      answer(target, Request.NO_BODY, reply);
    } else if (block != null && action.equals("has")) {
      if (share.isCached(block)) {
        answer(target, Request.NO_BODY, reply);
      } else {
        refuse(CANNOT_SERVE, reply);
      }
    } else if (block != null && parts.group(3) != null) {
      read(
          block,
          action.equals("read"),
          Integer.parseInt(parts.group(3)),
          Integer.parseInt(parts.group(4)),
          target,
          reply);
    } else {
      refuse(400, reply);
    }
  }

  private void read(
      Block block,
      boolean mayFetch,
      int offset,
      int length,
      String target,
      HttpListener.Reply reply)
      throws IOException, FsException, InterruptedException {
    if (offset + length > block.sizeBytes()) {
      refuse(400, reply);
      return;
    }
    boolean served =
        answerFrom(into -> share.readLocal(block, offset, into), length, target, reply);
    if (!served && mayFetch && reserve(fetching, length)) {
      try {
        Source store =
            into -> {
              share.serve(block, offset, into);
              return true;
            };
        served = answerFrom(store, length, target, reply);
      } finally {
        fetching.release(cost(length));
      }
    }
    if (!served) {
      refuse(CANNOT_SERVE, reply);
    }
  }

  /** Sends nothing if it returns false. */
  private boolean answerFrom(Source source, int length, String target, HttpListener.Reply reply)
      throws IOException, FsException, InterruptedException {
    if (!reserve(memory, length)) {
      return false;
    }
    try (Buffer data = Buffer.take(length)) {
      if (!source.fill(data.memory())) {
        return false;
      }
      answer(target, data.memory(), reply);
      SENT.add(length);
      return true;
    } finally {
      memory.release(cost(length));
    }
  }

  private boolean reserve(Semaphore budget, int length) throws InterruptedException {
    return budget.tryAcquire(cost(length), MEMORY_WAIT_SECONDS, TimeUnit.SECONDS);
  }

  private int cost(int length) {
    return key.encrypts() ? 2 * length : length;
  }

  private void answer(String target, MemorySegment data, HttpListener.Reply reply)
      throws IOException {
    var head = new BasicClassicHttpResponse(200);
    if (key.encrypts()) {
      try (Buffer sealed = Buffer.take(key.sealedBytes(data.byteSize()))) {
        head.addHeader(PeerKey.HEADER, key.seal(target, data, sealed.memory()));
        reply.send(head, sealed.memory());
      }
    } else {
      head.addHeader(PeerKey.HEADER, key.signAnswer(target, data));
      reply.send(head, data);
    }
  }

  private static void refuse(int status, HttpListener.Reply reply) throws IOException {
    reply.send(new BasicClassicHttpResponse(status), Request.NO_BODY);
  }
}
