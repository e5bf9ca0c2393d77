package io.jfscsi.core.group;

import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.Buffer;
import io.jfscsi.core.store.http.HttpOrigin;
import io.jfscsi.core.store.http.Request;
import io.jfscsi.core.store.http.Response;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Another member, as this one asks it. After a failure it is left alone for a while. */
final class Peer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Peer.class);
  private static final Metric.Counter ERRORS =
      Metrics.counter(
          "remotecache_errors",
          "Requests that a member of the cache group did not answer, or answered wrongly");
  private static final Duration FIRST_REST = Duration.ofSeconds(5);
  // A member that keeps saying that it is at work, as during a download, gets this many timeouts.
  private static final int PATIENCE = 10;

  private final Member member;
  private final PeerKey key;
  private final HttpOrigin origin;
  private final Duration timeout;
  private volatile long restUntilNanos = System.nanoTime();
  private volatile int failures;

  Peer(Member member, String volumeUuid, byte[] volumeKeyDigest, Duration timeout) {
    this.member = member;
    this.timeout = timeout;
    key = new PeerKey(member.secret(), volumeUuid, volumeKeyDigest);
    origin = new HttpOrigin(member.address(), member.port());
  }

  Member member() {
    return member;
  }

  boolean isAvailable(long nowNanos) {
    return nowNanos - restUntilNanos >= 0;
  }

  /** Returns whether the segment now holds the answer. */
  boolean ask(String path, MemorySegment into) {
    String target = path + "?" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    var head = new BasicClassicHttpRequest("GET", null, null, target);
    head.addHeader("Host", "cache-group");
    head.addHeader(PeerKey.HEADER, key.signRequest(target));
    try (Response response =
        origin.send(new Request(head, Request.NO_BODY, timeout, timeout.multipliedBy(PATIENCE)))) {
      if (response.status() == PeerServer.CANNOT_SERVE) {
        return false;
      }
      if (response.status() != 200) {
        throw new IOException("HTTP " + response.status());
      }
      receive(response, target, into);
      if (failures != 0) {
        forgive();
      }
      return true;
    } catch (IOException e) {
      if (!Thread.currentThread().isInterrupted()) {
        fail(e);
      }
      return false;
    }
  }

  private void receive(Response response, String target, MemorySegment into) throws IOException {
    String proof = response.header(PeerKey.HEADER);
    if (key.encrypts()) {
      try (Buffer sealed = Buffer.take(key.sealedBytes(into.byteSize()))) {
        readBody(response, sealed.memory());
        key.open(target, proof, sealed.memory(), into);
      }
    } else {
      readBody(response, into);
      if (!PeerKey.matches(key.signAnswer(target, into), proof)) {
        throw new IOException("the answer is damaged or not authentic");
      }
    }
  }

  private static void readBody(Response response, MemorySegment into) throws IOException {
    if (response.read(into, _ -> {}) < into.byteSize() || !response.ended()) {
      throw new IOException("the answer has the wrong length");
    }
  }

  private synchronized void forgive() {
    failures = 0;
  }

  /** Requests that were in flight together count as one failure. */
  private synchronized void fail(IOException cause) {
    ERRORS.increment();
    if (isAvailable(System.nanoTime())) {
      Duration rest = FIRST_REST.multipliedBy(1L << Math.min(failures, 4));
      failures = failures + 1;
      restUntilNanos = System.nanoTime() + rest.toNanos();
      LOG.warn(
          "Not asking cache group member {} for {} s: {}",
          member,
          rest.toSeconds(),
          cause.toString());
    }
  }

  @Override
  public void close() {
    origin.close();
  }
}
