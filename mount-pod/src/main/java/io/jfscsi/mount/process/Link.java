package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.linux.UnixSocket;
import io.jfscsi.core.log.Redaction;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One end of a connection that carries hand-over messages. */
public record Link(UnixSocket socket) implements AutoCloseable {
  /** The descriptors are the receiver's to close. */
  public record Received(Signal signal, List<Integer> descriptors) {}

  public void send(Signal signal, int... descriptors) throws IOException {
    socket.send(signal.encode(), descriptors);
  }

  /** Null once the other end has gone. */
  public @Nullable Received receive() throws IOException {
    UnixSocket.Message message = socket.receive();
    return message == null
        ? null
        : new Received(Signal.decode(message.bytes()), message.descriptors());
  }

  /** A failure as the other end should hear of it. */
  public static Signal failure(Exception e) {
    return Signal.failed(
        new FsException(
            e instanceof FsException known ? known.errno() : Errno.EIO,
            Redaction.clean(
                e instanceof RuntimeException ? e.toString() : String.valueOf(e.getMessage()))));
  }

  @Override
  public void close() {
    socket.close();
  }
}
