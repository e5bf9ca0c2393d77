package io.jfscsi.core.store.http;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpMessage;
import org.apache.hc.core5.http.impl.io.SessionInputBufferImpl;
import org.apache.hc.core5.http.impl.io.SessionOutputBufferImpl;
import org.apache.hc.core5.http.io.HttpMessageWriter;

/**
 * One connection. It uses blocking calls with no timeouts, which cost no extra system calls; a
 * {@link Watchdog} closes it when its deadline passes.
 */
final class Wire implements AutoCloseable {
  private static final int HEAD_BUFFER_BYTES = 8 << 10;
  private static final int COPY_BYTES = 64 << 10;

  final SessionInputBufferImpl buffer = new SessionInputBufferImpl(HEAD_BUFFER_BYTES, 64 << 10);
  private final SocketChannel channel;
  private Socket socket;
  private InputStream in;
  private byte[] copy = new byte[0];
  private long silenceNanos;
  private long endNanos;
  private volatile long deadlineNanos;
  private volatile boolean expired;

  private Wire(SocketChannel channel) throws IOException {
    this.channel = channel;
    socket = channel.socket();
    in = socket.getInputStream();
  }

  static Wire connect(InetAddress address, int port, Duration timeout) throws IOException {
    SocketChannel channel = SocketChannel.open();
    try {
      channel.socket().setTcpNoDelay(true);
      channel
          .socket()
          .connect(new InetSocketAddress(address, port), (int) Math.max(1, timeout.toMillis()));
      return new Wire(channel);
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  static Wire accept(ServerSocketChannel listener) throws IOException {
    SocketChannel channel = listener.accept();
    try {
      channel.socket().setTcpNoDelay(true);
      return new Wire(channel);
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  static <T extends HttpMessage> byte[] encode(HttpMessageWriter<T> writer, T head)
      throws IOException {
    var bytes = new ByteArrayOutputStream(1024);
    var buffer = new SessionOutputBufferImpl(1024);
    try {
      writer.write(head, buffer, bytes);
    } catch (HttpException e) {
      throw new IllegalArgumentException(e);
    }
    buffer.flush(bytes);
    return bytes.toByteArray();
  }

  void secure(SSLContext context, String host, int port) throws IOException {
    var tls = (SSLSocket) context.getSocketFactory().createSocket(socket, host, port, true);
    SSLParameters parameters = tls.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    tls.setSSLParameters(parameters);
    tls.startHandshake();
    socket = tls;
    in = tls.getInputStream();
  }

  void allow(Duration silence, Duration total) {
    silenceNanos = silence.toNanos();
    endNanos = System.nanoTime() + total.toNanos();
    heard();
  }

  void heard() {
    long now = System.nanoTime();
    deadlineNanos = now + Math.min(silenceNanos, endNanos - now);
  }

  void closeIfOverdue(long nowNanos) {
    if (nowNanos - deadlineNanos > 0) {
      expired = true;
      close();
    }
  }

  boolean expired() {
    return expired;
  }

  boolean isOpen() {
    return channel.isOpen();
  }

  InputStream in() {
    return in;
  }

  void write(byte[] head, MemorySegment body) throws IOException {
    if (isDirect(body)) {
      ByteBuffer[] parts = {ByteBuffer.wrap(head), body.asByteBuffer()};
      while (parts[0].hasRemaining() || parts[1].hasRemaining()) {
        channel.write(parts);
      }
      return;
    }
    OutputStream out = socket.getOutputStream();
    out.write(head);
    for (long at = 0; at < body.byteSize(); at += COPY_BYTES) {
      int count = (int) Math.min(COPY_BYTES, body.byteSize() - at);
      MemorySegment.copy(body, ValueLayout.JAVA_BYTE, at, copyBuffer(), 0, count);
      out.write(copy, 0, count);
    }
  }

  /** Reads at least one byte of a body whose length is known. */
  int read(MemorySegment into) throws IOException {
    int count;
    if (isDirect(into) && !buffer.hasBufferedData()) {
      count = channel.read(into.asByteBuffer());
      heard();
    } else {
      int wanted = (int) Math.min(into.byteSize(), isDirect(into) ? HEAD_BUFFER_BYTES : COPY_BYTES);
      count = deliver(buffer.read(copyBuffer(), 0, wanted, in), into);
    }
    if (count < 0) {
      throw new EOFException("the connection closed in the middle of a response");
    }
    return count;
  }

  /** Reads at least one byte of a decoded body, or returns -1 at its end. */
  int read(InputStream body, MemorySegment into) throws IOException {
    return deliver(body.read(copyBuffer(), 0, (int) Math.min(into.byteSize(), COPY_BYTES)), into);
  }

  private int deliver(int count, MemorySegment into) {
    if (count > 0) {
      MemorySegment.copy(copy, 0, into, ValueLayout.JAVA_BYTE, 0, count);
    }
    heard();
    return count;
  }

  // For a heap segment the JDK would keep a direct buffer of the same size for each thread.
  private boolean isDirect(MemorySegment segment) {
    return segment.isNative() && !(socket instanceof SSLSocket);
  }

  private byte[] copyBuffer() {
    if (copy.length == 0) {
      copy = new byte[COPY_BYTES];
    }
    return copy;
  }

  /** Sends no TLS farewell, which could block. */
  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      // The descriptor is released all the same.
    }
  }
}
