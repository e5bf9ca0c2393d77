package io.jfscsi.core.store.http;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.NoHttpResponseException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultHttpRequestWriter;
import org.apache.hc.core5.http.impl.io.DefaultHttpResponseParser;
import org.apache.hc.core5.http.message.BasicHeader;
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
  private final @Nullable HttpProxy proxy;
  private final Deque<Wire> idle = new ConcurrentLinkedDeque<>();
  private final Watchdog watchdog = new Watchdog();

  /** For plain HTTP with no proxy. */
  public HttpOrigin(String host, int port) {
    this(host, port, null, null);
  }

  public HttpOrigin(String host, int port, @Nullable SSLContext tls, @Nullable HttpProxy proxy) {
    this.proxy = proxy;
    this.host = host;
    this.port = port;
    this.tls = tls;
  }

  public Response send(Request request) throws IOException {
    byte[] head = encode(request.head());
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

  private byte[] encode(ClassicHttpRequest head) throws IOException {
    return Wire.encode(
        new DefaultHttpRequestWriter(),
        proxy == null || tls != null
            ? head
            : proxy.head(
                head.getMethod(), "http://" + authority() + head.getPath(), head.getHeaders()));
  }

  /** As in the Host header, which a proxy rewrites from it and the signature covers. */
  private String authority() {
    String name = host.contains(":") ? "[" + host + "]" : host;
    return tls == null && port == 80 ? name : name + ":" + port;
  }

  private Wire connect(Request request) throws IOException {
    if (proxy == null) {
      return connect(host, port, request);
    }
    try {
      return connect(proxy.host(), proxy.port(), request);
    } catch (SSLHandshakeException e) {
      throw e;
    } catch (IOException e) {
      throw new IOException(
          "through "
              + proxy
              + ": "
              + (e instanceof UnknownHostException ? "its name is unknown" : e.getMessage()),
          e);
    }
  }

  private Wire connect(String nextHost, int nextPort, Request request) throws IOException {
    InetAddress[] addresses = InetAddress.getAllByName(nextHost);
    Duration timeout = request.silence().compareTo(CONNECT) < 0 ? request.silence() : CONNECT;
    // A store's bandwidth is spread over its addresses.
    int first = ThreadLocalRandom.current().nextInt(addresses.length);
    IOException failure = new ConnectException(nextHost);
    for (int i = 0; i < Math.min(addresses.length, 4); i++) {
      try {
        return prepare(
            Wire.connect(addresses[(first + i) % addresses.length], nextPort, timeout), timeout);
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
      if (proxy != null && proxy.tls() != null) {
        wire.secure(proxy.tls(), proxy.host(), proxy.port());
      }
      if (tls != null) {
        if (proxy != null) {
          tunnel(wire, proxy);
        }
        wire.secure(tls, host, port);
      }
      return wire;
    } catch (IOException e) {
      wire.close();
      throw wire.expired() ? new SocketTimeoutException("the handshake timed out") : e;
    }
  }

  private void tunnel(Wire wire, HttpProxy through) throws IOException {
    ClassicHttpRequest connect =
        through.head("CONNECT", authority(), new BasicHeader("Host", authority()));
    wire.write(Wire.encode(new DefaultHttpRequestWriter(), connect), Request.NO_BODY);
    try {
      int status = receive(wire).getCode();
      if (status >= HttpStatus.SC_REDIRECTION) {
        throw new IOException("it refused the connection with HTTP " + status);
      }
    } catch (HttpException e) {
      throw new IOException("its answer is not HTTP", e);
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

  private ClassicHttpResponse receive(Wire wire) throws IOException, HttpException {
    while (true) {
      ClassicHttpResponse head =
          new DefaultHttpResponseParser(LIMITS).parse(wire.buffer, wire.in());
      if (head == null) {
        throw new NoHttpResponseException("the connection closed without an answer");
      }
      wire.heard();
      if (proxy != null && head.getCode() == HttpStatus.SC_PROXY_AUTHENTICATION_REQUIRED) {
        throw new IOException("HTTP 407; put the right user and password in the proxy's URL");
      }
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
