package io.jfscsi.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One line for each operation, made only while somebody reads. A slow reader misses lines. */
public final class AccessLog {
  private static final int MOST_BYTES = 512 << 10;
  private static final byte[] IDLE = "#\n".getBytes(UTF_8);
  private final List<Follower> followers = new CopyOnWriteArrayList<>();

  /** Cheap: ask before putting arguments into words. */
  public boolean enabled() {
    return !followers.isEmpty();
  }

  /**
   * Logs an operation such as "lookup" with arguments such as "1,name". A null errno is success.
   */
  public void record(
      int uid,
      int gid,
      int pid,
      String operation,
      String arguments,
      @Nullable Errno errno,
      long nanos) {
    String line =
        String.format(
            Locale.ROOT,
            "%s [uid:%s,gid:%s,pid:%d] %s (%s) - %s <%.6f>\n",
            Clock.FORMAT.format(Instant.now()),
            Integer.toUnsignedString(uid),
            Integer.toUnsignedString(gid),
            pid,
            operation,
            Clock.CONTROLS.matcher(arguments).replaceAll("?"),
            errno == null ? "OK" : errno,
            nanos / 1e9);
    byte[] bytes = line.getBytes(UTF_8);
    followers.forEach(follower -> follower.add(bytes));
  }

  Handle open() {
    var follower = new Follower();
    followers.add(follower);
    return follower;
  }

  /** Loaded with the first line, not with the mount. */
  private static final class Clock {
    static final DateTimeFormatter FORMAT =
        DateTimeFormatter.ofPattern("uuuu.MM.dd HH:mm:ss.SSSSSS").withZone(ZoneId.systemDefault());
    static final Pattern CONTROLS = Pattern.compile("\\p{Cc}");
  }

  private final class Follower implements Handle {
    private final ByteBuffer unread = ByteBuffer.allocate(MOST_BYTES);

    synchronized void add(byte[] line) {
      if (line.length <= unread.remaining()) {
        unread.put(line);
        notifyAll();
      }
    }

    @Override
    public synchronized byte[] read(long offset, int size) throws InterruptedException {
      long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
      while (unread.position() == 0) {
        long left = deadline - System.nanoTime();
        if (left > 0) {
          TimeUnit.NANOSECONDS.timedWait(this, left);
        } else {
          unread.put(IDLE);
        }
      }
      byte[] bytes = new byte[Math.min(size, unread.position())];
      unread.flip().get(bytes).compact();
      return bytes;
    }

    @Override
    public void close() {
      followers.remove(this);
    }
  }
}
