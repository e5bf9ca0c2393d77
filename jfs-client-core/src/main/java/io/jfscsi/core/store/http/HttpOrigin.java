package io.jfscsi.core.store.http;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLContext;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.NoHttpResponseException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultHttpRequestWriter;
import org.apache.hc.core5.http.impl.io.DefaultHttpResponseParser;
import org.jspecify.annotations.Nullable;

/**
 * The connections to one server. There are as many as the callers' concurrency needs, so a caller
 * bounds them. HttpCore writes and parses the messages.
 */
public final class HttpOrigin implements AutoCloseable {
  // S3 drops a connection after 20 idle seconds.
  private static final Duration IDLE = Duration.ofSeconds(15);
  private static final Duration CONNECT = Duration.ofSeconds(10);
  private static final Http1Config LIMITS = Http1Config.custom().setMaxHeaderCount(200).build();

  private final String host;
  private final int port;
  private final @Nullable SSLContext tls;
  private final Deque<Wire> idle = new ConcurrentLinkedDeque<>();
  private final Watchdog watchdog = new Watchdog();

  public HttpOrigin(String host, int port, @Nullable SSLContext tls) {
    this.host = host;
    this.port = port;
    this.tls = tls;
  }

  public Response send(Request request) throws IOException {
    byte[] head = Wire.encode(new DefaultHttpRequestWriter(), request.head());
    for (Wire used; (used = idle.pollFirst()) != null; ) {
      if (used.isOpen()) {
        try {
          return exchange(used, head, request);
        } catch (SocketTimeoutException e) {
          throw e;
        } catch (IOException closedWhileIdle) {
          break;
        }
      }
    }
    return exchange(connect(request), head, request);
  }

  private Wire connect(Request request) throws IOException {
    InetAddress[] addresses = InetAddress.getAllByName(host);
    Duration timeout = request.silence().compareTo(CONNECT) < 0 ? request.silence() : CONNECT;
    // A store's bandwidth is spread over its addresses.
    int first = ThreadLocalRandom.current().nextInt(addresses.length);
    IOException failure = new ConnectException(host);
    for (int i = 0; i < Math.min(addresses.length, 4); i++) {
      try {
        return prepare(
            Wire.connect(addresses[(first + i) % addresses.length], port, timeout), timeout);
      } catch (IOException e) {
        failure = e;
      }
    }
    throw failure;
  }

  private Wire prepare(Wire wire, Duration timeout) throws IOException {
    wire.allow(timeout, timeout);
    watchdog.watch(wire);
    try {
      if (tls != null) {
        wire.secure(tls, host, port);
      }
      return wire;
    } catch (IOException e) {
      wire.close();
      throw wire.expired() ? new SocketTimeoutException("the TLS handshake timed out") : e;
    }
  }

  private Response exchange(Wire wire, byte[] head, Request request) throws IOException {
    wire.allow(request.silence(), request.timeout());
    try {
      boolean sentAll = true;
      try {
        wire.write(head, request.body());
      } catch (IOException e) {
        // A server that refuses a request may hang up on its body, having said why.
        sentAll = false;
      }
      return new Response(wire, request.head().getMethod(), receive(wire), sentAll, this::keep);
    } catch (HttpException | RuntimeException e) {
      wire.close();
      throw new ProtocolException("the server's answer is not HTTP");
    } catch (IOException e) {
      wire.close();
      throw wire.expired() ? new SocketTimeoutException("no answer in time") : e;
    }
  }

  private static ClassicHttpResponse receive(Wire wire) throws IOException, HttpException {
    while (true) {
      ClassicHttpResponse head =
          new DefaultHttpResponseParser(LIMITS).parse(wire.buffer, wire.in());
      if (head == null) {
        throw new NoHttpResponseException("the connection closed without an answer");
      }
      wire.heard();
      if (head.getCode() >= HttpStatus.SC_OK) {
        return head;
      }
    }
  }

  private void keep(Wire wire) {
    wire.allow(IDLE, IDLE);
    idle.addFirst(wire);
    Wire oldest = idle.peekLast();
    if (oldest != null && !oldest.isOpen()) {
      idle.removeLastOccurrence(oldest);
    }
  }

  /** Also ends the exchanges in flight. */
  @Override
  public void close() {
    watchdog.closeAll();
    idle.clear();
  }
}
