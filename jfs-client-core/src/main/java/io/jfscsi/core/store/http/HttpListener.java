package io.jfscsi.core.store.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jfscsi.core.threads.Sweeper;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultHttpRequestParser;
import org.apache.hc.core5.http.impl.io.DefaultHttpResponseWriter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves requests that have no body, with a thread for each connection. While a handler works, the
 * caller hears "102 Processing" now and then, and can so tell a busy server from a frozen one.
 */
public final class HttpListener implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HttpListener.class);
  private static final Http1Config LIMITS =
      Http1Config.custom()
          .setMaxHeaderCount(16)
          .setMaxLineLength(1024)
          .setMaxEmptyLineCount(1)
          .build();
  private static final int MAX_CONNECTIONS = 1024;
  // Longer than a caller keeps an idle connection, so that the caller is the one to close it.
  private static final Duration IDLE = Duration.ofSeconds(20);
  private static final Duration FIRST_REQUEST = Duration.ofSeconds(3);
  private static final Duration SENDING = Duration.ofSeconds(10);
  private static final Duration HANDLING = Duration.ofMinutes(1);
  private static final byte[] PROCESSING = "HTTP/1.1 102 Processing\r\n\r\n".getBytes(US_ASCII);

  public interface Handler {
    void handle(ClassicHttpRequest request, Reply reply) throws IOException;
  }

  /** A handler calls this once. A 400 or 403 ends the connection. */
  public interface Reply {
    void send(ClassicHttpResponse head, MemorySegment body) throws IOException;
  }

  private final ServerSocketChannel socket;
  private final Handler handler;
  private final Semaphore connections = new Semaphore(MAX_CONNECTIONS);
  private final Watchdog watchdog = new Watchdog();
  private final Set<Wire> waiting = ConcurrentHashMap.newKeySet();
  private final Sweeper reassurance =
      new Sweeper("http-reassurance", Duration.ofMillis(150), this::reassure);

  public HttpListener(InetSocketAddress address, Handler handler) throws IOException {
    this.handler = handler;
    socket = ServerSocketChannel.open();
    try {
      socket.bind(address, MAX_CONNECTIONS);
    } catch (IOException e) {
      socket.close();
      throw e;
    }
    Thread.ofPlatform().daemon().name("http-listener").start(this::accept);
  }

  public int port() {
    return socket.socket().getLocalPort();
  }

  private void accept() {
    while (socket.isOpen()) {
      try {
        Wire wire = Wire.accept(socket);
        wire.allow(FIRST_REQUEST, FIRST_REQUEST);
        watchdog.watch(wire);
        if (socket.isOpen() && connections.tryAcquire()) {
          Thread.ofPlatform().daemon().name("http-connection").start(() -> converse(wire));
        } else {
          wire.close();
        }
      } catch (IOException e) {
        // Closed, or out of descriptors for the moment.
        LockSupport.parkNanos(50_000_000);
      }
    }
  }

  private void converse(Wire wire) {
    try (wire) {
      for (ClassicHttpRequest request;
          (request = new DefaultHttpRequestParser(LIMITS).parse(wire.buffer, wire.in()))
              != null; ) {
        wire.allow(HANDLING, HANDLING);
        waiting.add(wire);
        reassurance.wake();
        handler.handle(request, (head, body) -> send(wire, head, body));
        wire.allow(IDLE, IDLE);
      }
    } catch (IOException | HttpException e) {
      LOG.debug("A connection ended: {}", e.toString());
    } finally {
      waiting.remove(wire);
      connections.release();
    }
  }

  private void send(Wire wire, ClassicHttpResponse head, MemorySegment body) throws IOException {
    head.addHeader("Content-Length", body.byteSize());
    // Idle connections of a large group must leave room for those with a request.
    boolean crowded = connections.availablePermits() < MAX_CONNECTIONS / 2;
    boolean last = crowded || head.getCode() == 400 || head.getCode() == 403;
    if (last) {
      head.addHeader("Connection", "close");
    }
    synchronized (wire) {
      waiting.remove(wire);
    }
    wire.allow(SENDING, SENDING);
    wire.write(Wire.encode(new DefaultHttpResponseWriter(), head), body);
    if (last) {
      wire.close();
    }
  }

  private boolean reassure() {
    for (Wire wire : waiting) {
      synchronized (wire) {
        try {
          if (waiting.contains(wire)) {
            wire.write(PROCESSING, Request.NO_BODY);
          }
        } catch (IOException e) {
          wire.close();
        }
      }
    }
    return !waiting.isEmpty();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      // The descriptor is released all the same.
    }
    watchdog.closeAll();
  }
}
