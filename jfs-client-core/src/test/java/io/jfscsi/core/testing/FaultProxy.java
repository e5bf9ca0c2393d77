package io.jfscsi.core.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** A TCP proxy between loopback ports that delays, stalls, cuts or loses replies when told to. */
public final class FaultProxy implements AutoCloseable {
  private final ServerSocket listener;
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final AtomicReference<String> doomedRequest = new AtomicReference<>();
  private final AtomicInteger droppedReplies = new AtomicInteger();
  private final AtomicInteger roundTrips = new AtomicInteger();
  private volatile int targetPort;
  private volatile Duration delay = Duration.ZERO;
  private volatile CountDownLatch stall = new CountDownLatch(0);
  private volatile boolean refusing;
  private volatile int passOneIn = 1;
  private final AtomicInteger requests = new AtomicInteger();
  private final AtomicInteger throttled = new AtomicInteger();

  public FaultProxy(int targetPort) {
    this.targetPort = targetPort;
    try {
      listener = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Thread.ofVirtual().start(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Holds each piece of a reply for this long. */
  public void delay(Duration time) {
    delay = time;
  }

  /** Passes nothing on, in either direction, until {@link #resume}. Connections stay open. */
  public void stall() {
    if (stall.getCount() == 0) {
      stall = new CountDownLatch(1);
    }
  }

  /** Closes every connection, and each new one until {@link #resume}. */
  public void refuse() {
    refusing = true;
    cut();
  }

  public void resume() {
    refusing = false;
    stall.countDown();
  }

  /** Closes every open connection. */
  public void cut() {
    links.forEach(Link::close);
  }

  /** Closes every open connection, and leads new ones to another port. */
  public void redirect(int port) {
    targetPort = port;
    cut();
  }

  /**
   * Delivers the next request that contains the text, and closes its connection instead of the
   * reply.
   */
  public void dropReplyTo(String requestText) {
    doomedRequest.set(requestText);
  }

  /** Lets one HTTP request in so many through, and answers the others as a throttling S3 does. */
  public void throttle(int passOneIn) {
    this.passOneIn = passOneIn;
  }

  public int throttledRequests() {
    return throttled.get();
  }

  public int droppedReplies() {
    return droppedReplies.get();
  }

  /** How often a client has started to send, first on its connection or after a reply. */
  public int roundTrips() {
    return roundTrips.get();
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        var link = new Link(listener.accept());
        links.add(link);
        Thread.ofVirtual().start(link::run);
      } catch (IOException closed) {
        return;
      }
    }
  }

  @Override
  public void close() {
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    refuse();
    stall.countDown();
  }

  private final class Link {
    private final Socket client;
    private final Socket server = new Socket();
    private final AtomicBoolean awaitingReply = new AtomicBoolean();
    private volatile boolean doomed;

    Link(Socket client) {
      this.client = client;
    }

    void run() {
      try {
        if (refusing) {
          close();
          return;
        }
        server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), targetPort));
        server.setTcpNoDelay(true);
        client.setTcpNoDelay(true);
      } catch (IOException unreachable) {
        close();
        return;
      }
      Thread.ofVirtual().start(() -> copy(server, client));
      copy(client, server);
    }

    private void copy(Socket from, Socket to) {
      byte[] buffer = new byte[64 << 10];
      try {
        for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
          stall.await();
          if (from.equals(client)) {
            if (!awaitingReply.get() && requests.incrementAndGet() % passOneIn != 0) {
              answerSlowDown();
              return;
            }
            onRequest(buffer, count);
          } else if (doomed) {
            droppedReplies.incrementAndGet();
            return;
          } else {
            Thread.sleep(delay);
            awaitingReply.set(false);
          }
          to.getOutputStream().write(buffer, 0, count);
        }
      } catch (IOException | InterruptedException ended) {
        // Either side may hang up at any time; the other then sees the same.
      } finally {
        close();
      }
    }

    private void answerSlowDown() throws IOException {
      String body = "<Error><Code>SlowDown</Code></Error>";
      String head =
          "HTTP/1.1 503 Slow Down\r\nConnection: close\r\nContent-Length: " + body.length();
      client.getOutputStream().write((head + "\r\n\r\n" + body).getBytes(ISO_8859_1));
      throttled.incrementAndGet();
      // Closing with the request unread would reset the connection before the answer is read.
      client.getInputStream().transferTo(OutputStream.nullOutputStream());
    }

    private void onRequest(byte[] buffer, int count) {
      if (!awaitingReply.getAndSet(true)) {
        roundTrips.incrementAndGet();
      }
      String text = doomedRequest.get();
      if (text != null
          && new String(buffer, 0, count, ISO_8859_1).contains(text)
          && doomedRequest.compareAndSet(text, null)) {
        doomed = true;
      }
    }

    void close() {
      links.remove(this);
      try {
        client.close();
        server.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
