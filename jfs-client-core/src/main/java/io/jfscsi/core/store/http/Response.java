package io.jfscsi.core.store.http;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.net.SocketTimeoutException;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentLengthStrategy;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpVersion;
import org.apache.hc.core5.http.impl.DefaultContentLengthStrategy;
import org.apache.hc.core5.http.impl.io.ChunkedInputStream;
import org.apache.hc.core5.http.impl.io.IdentityInputStream;
import org.apache.hc.core5.http.message.MessageSupport;
import org.jspecify.annotations.Nullable;

/** A response whose body is still on the wire. Closing it always frees the connection. */
public final class Response implements AutoCloseable {
  private final Wire wire;
  private final ClassicHttpResponse head;
  private final Consumer<Wire> pool;
  private final @Nullable InputStream decoder;
  private final boolean reusable;
  // Negative while a body of unknown length has not ended.
  private long remaining;

  Response(Wire wire, String method, ClassicHttpResponse head, boolean sentAll, Consumer<Wire> pool)
      throws HttpException {
    this.wire = wire;
    this.head = head;
    this.pool = pool;
    remaining =
        MessageSupport.canResponseHaveBody(method, head)
            ? DefaultContentLengthStrategy.INSTANCE.determineLength(head)
            : 0;
    if (remaining == ContentLengthStrategy.CHUNKED) {
      decoder = new ChunkedInputStream(wire.buffer, wire.in());
    } else {
      decoder = remaining < 0 ? new IdentityInputStream(wire.buffer, wire.in()) : null;
    }
    reusable =
        sentAll
            && remaining != ContentLengthStrategy.UNDEFINED
            && HttpVersion.HTTP_1_1.equals(head.getVersion())
            && !header("Connection").equalsIgnoreCase("close");
  }

  public int status() {
    return head.getCode();
  }

  /** A header's value, or "" if it is absent. */
  public String header(String name) {
    Header header = head.getFirstHeader(name);
    return header == null ? "" : header.getValue();
  }

  /** Reads until the segment is full or the body ends, and returns the count. */
  public int read(MemorySegment into, IntConsumer arrived) throws IOException {
    int done = 0;
    try {
      while (done < into.byteSize() && remaining != 0) {
        MemorySegment rest = into.asSlice(done);
        int count;
        if (decoder == null) {
          count = wire.read(rest.asSlice(0, Math.min(remaining, rest.byteSize())));
          remaining -= count;
        } else if ((count = wire.read(decoder, rest)) < 0) {
          remaining = 0;
          break;
        }
        done += count;
        arrived.accept(done);
      }
    } catch (IOException e) {
      throw wire.expired() ? new SocketTimeoutException("the response did not end in time") : e;
    }
    return done;
  }

  /** Whether the body has ended. If not, a byte of it is lost. */
  public boolean ended() throws IOException {
    return remaining == 0 || read(MemorySegment.ofArray(new byte[1]), arrived -> {}) == 0;
  }

  /** The body, or a little over {@code limit} bytes of it. */
  public byte[] bytes(int limit) throws IOException {
    var all = new ByteArrayOutputStream();
    while (remaining != 0 && all.size() < limit) {
      byte[] piece = new byte[8 << 10];
      all.write(piece, 0, read(MemorySegment.ofArray(piece), arrived -> {}));
    }
    return all.toByteArray();
  }

  @Override
  public void close() {
    if (remaining == 0 && reusable && !wire.buffer.hasBufferedData()) {
      pool.accept(wire);
    } else {
      wire.close();
    }
  }
}
