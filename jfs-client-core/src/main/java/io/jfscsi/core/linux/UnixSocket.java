package io.jfscsi.core.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A Unix socket for whole messages that can carry descriptors. A path has at most 107 bytes. */
public final class UnixSocket implements AutoCloseable {
  public static final int MAX_MESSAGE_BYTES = 192 << 10;

  private static final int MAX_DESCRIPTORS = 8;
  private static final int AF_UNIX = 1;
  private static final int TYPE = 5 | Libc.O_CLOEXEC; // SOCK_SEQPACKET
  private static final int ADDRESS_BYTES = 110;
  private static final int SOL_SOCKET = 1;
  private static final int SCM_RIGHTS = 1;
  private static final int CONTROL_HEADER_BYTES = 16;
  private static final int MSG_TRUNCATED = 0x28;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int MSG_CMSG_CLOEXEC = 0x4000_0000;

  /** The descriptors are the receiver's to close. */
  public record Message(byte[] bytes, List<Integer> descriptors) {
    public void closeDescriptors() {
      descriptors.forEach(descriptor -> Libc.CLOSE.call(descriptor));
    }
  }

  private final int descriptor;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Takes over an open socket. */
  public UnixSocket(int descriptor) {
    this.descriptor = descriptor;
  }

  public static List<UnixSocket> pair() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment ends = arena.allocate(JAVA_INT, 2);
      Libc.SOCKETPAIR.require("cannot make a socket", AF_UNIX, TYPE, 0, ends.address());
      return List.of(new UnixSocket(ends.get(JAVA_INT, 0)), new UnixSocket(ends.get(JAVA_INT, 4)));
    }
  }

  /** Replaces whatever is at the path. The socket appears there only once it listens. */
  public static UnixSocket listen(Path path) throws IOException {
    Path aside = Path.of(path + "~");
    Files.deleteIfExists(aside);
    UnixSocket socket = at(aside, Libc.BIND, 0);
    Libc.LISTEN.require("cannot listen at " + path, socket.descriptor, 16);
    Files.move(aside, path, StandardCopyOption.ATOMIC_MOVE);
    return socket;
  }

  /** Fails rather than wait for a listener whose backlog is full. */
  public static UnixSocket connect(Path path) throws IOException {
    UnixSocket socket = at(path, Libc.CONNECT, Libc.O_NONBLOCK);
    Libc.FCNTL.call(socket.descriptor, /* F_SETFL */ 4, 0);
    return socket;
  }

  private static UnixSocket at(Path path, Libc function, int flags) throws IOException {
    if (path.toString().getBytes(UTF_8).length > ADDRESS_BYTES - 3) {
      throw new IOException(path + " is too long a path for a socket");
    }
    var socket =
        new UnixSocket(Libc.SOCKET.require("cannot make a socket", AF_UNIX, TYPE | flags, 0));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment address = arena.allocate(ADDRESS_BYTES, 2);
      address.set(JAVA_SHORT, 0, (short) AF_UNIX);
      address.setString(2, path.toString());
      function.require(
          "cannot use the socket " + path, socket.descriptor, address.address(), ADDRESS_BYTES);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  public UnixSocket accept() throws IOException {
    return new UnixSocket(
        Libc.ACCEPT4.require("cannot accept a connection", descriptor, 0, 0, Libc.O_CLOEXEC));
  }

  public int descriptor() {
    return descriptor;
  }

  /** Sends a message of at least one byte. The descriptors stay open here too. */
  public void send(byte[] bytes, int... descriptors) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment control =
          arena.allocate(
              descriptors.length == 0 ? 0 : CONTROL_HEADER_BYTES + 4L * descriptors.length, 8);
      if (descriptors.length > 0) {
        control.set(JAVA_LONG, 0, control.byteSize());
        control.set(JAVA_INT, 8, SOL_SOCKET);
        control.set(JAVA_INT, 12, SCM_RIGHTS);
        MemorySegment.copy(
            descriptors, 0, control, JAVA_INT, CONTROL_HEADER_BYTES, descriptors.length);
      }
      Libc.SENDMSG.require(
          "cannot send a message",
          descriptor,
          header(arena, arena.allocateFrom(JAVA_BYTE, bytes), control).address(),
          MSG_NOSIGNAL);
    }
  }

  /** The next message, or null once either end has closed. */
  public @Nullable Message receive() throws IOException {
    Libc.awaitReadable(descriptor, Duration.ofMillis(Integer.MAX_VALUE));
    if (closed.get()) {
      return null;
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment body = arena.allocate(MAX_MESSAGE_BYTES);
      MemorySegment control = arena.allocate(CONTROL_HEADER_BYTES + 4 * MAX_DESCRIPTORS, 8);
      MemorySegment header = header(arena, body, control);
      int length =
          Libc.RECVMSG.require(
              "cannot receive a message", descriptor, header.address(), MSG_CMSG_CLOEXEC);
      var descriptors = new ArrayList<Integer>();
      boolean rights =
          control.get(JAVA_INT, 8) == SOL_SOCKET && control.get(JAVA_INT, 12) == SCM_RIGHTS;
      for (long at = CONTROL_HEADER_BYTES; rights && at < control.get(JAVA_LONG, 0); at += 4) {
        descriptors.add(control.get(JAVA_INT, at));
      }
      var message =
          new Message(body.asSlice(0, length).toArray(JAVA_BYTE), List.copyOf(descriptors));
      if (length > 0 && (header.get(JAVA_INT, 48) & MSG_TRUNCATED) == 0) {
        return message;
      }
      message.closeDescriptors();
      if (length > 0) {
        throw new IOException("a message is too large");
      }
      return null;
    }
  }

  /** A {@code struct msghdr}. */
  private static MemorySegment header(Arena arena, MemorySegment body, MemorySegment control) {
    MemorySegment vector = arena.allocateFrom(JAVA_LONG, body.address(), body.byteSize());
    return arena.allocateFrom(
        JAVA_LONG, 0, 0, vector.address(), 1, control.address(), control.byteSize(), 0);
  }

  /** Closes this process's copy alone, after a child has inherited the socket. */
  public void release() {
    if (!closed.getAndSet(true)) {
      Libc.CLOSE.call(descriptor);
    }
  }

  /** Also wakes whoever waits in {@link #receive} or {@link #accept}. */
  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      Libc.SHUTDOWN.call(descriptor, 2);
      Libc.CLOSE.call(descriptor);
    }
  }
}
