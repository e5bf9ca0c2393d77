package io.jfscsi.mount.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.Replies;
import io.jfscsi.core.control.Request;
import io.jfscsi.core.linux.SystemException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;

/** Sends commands to the client that serves a mount. Closing it stops the command. */
final class ControlFile implements AutoCloseable {
  private static final int MOST_REPLY_BYTES = 256 << 20;
  private static final long LONGEST_PAUSE_MILLIS = 50;

  /** Hears the two counts of each progress frame. */
  interface Listener {
    void report(long first, long second);
  }

  private final Path subject;
  private final FileChannel channel;
  private final ByteBuffer unread = ByteBuffer.allocateDirect(128 << 10).flip();

  /** For the mount that holds {@code inside}. Failures name the subject. */
  ControlFile(Path inside, Path subject) throws FsException, IOException {
    this.subject = subject;
    channel =
        FileChannel.open(
            Mounted.virtualFile(inside, ".control"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE);
  }

  <T> T ask(Request request, Class<T> type, Listener listener)
      throws FsException, IOException, InterruptedException {
    return Objects.requireNonNull(
        Replies.JSON.fromJson(run(request, listener), type), "the mount's answer is empty");
  }

  /** Returns the reply's JSON, or "" if it has none. */
  String run(Request request, Listener listener)
      throws FsException, IOException, InterruptedException {
    for (var message = ByteBuffer.wrap(request.encode()); message.hasRemaining(); ) {
      channel.write(message);
    }
    byte kind;
    while ((kind = take(1).get()) == Request.PROGRESS) {
      ByteBuffer counts = take(16);
      listener.report(counts.getLong(), counts.getLong());
    }
    if (kind != Request.DATA) {
      requireSuccess(Byte.toUnsignedInt(kind));
      return "";
    }
    int length = take(4).getInt();
    if (length < 0 || length > MOST_REPLY_BYTES) {
      throw new FsException(Errno.EIO, subject + ": the mount's answer is too long");
    }
    return new String(take(length).array(), UTF_8);
  }

  void requireSuccess(int errno) throws SystemException {
    if (errno != 0) {
      throw new SystemException(subject.toString(), errno);
    }
  }

  private ByteBuffer take(int count) throws IOException, InterruptedException {
    var bytes = ByteBuffer.allocate(count);
    for (long pause = 1; bytes.hasRemaining(); ) {
      if (unread.hasRemaining()) {
        bytes.put(unread.get());
        continue;
      }
      int read;
      try {
        read = channel.read(unread.clear());
      } catch (IOException e) {
        throw new IOException(
            subject
                + ": the mount's client ended or restarted ("
                + e.getMessage()
                + "); run the command again",
            e);
      }
      unread.flip();
      if (read <= 0) {
        // JuiceFS's client answers "end of file" for as long as it has nothing to say.
        Thread.sleep(pause);
        pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS);
      }
    }
    return bytes.flip();
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
