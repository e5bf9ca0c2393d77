package io.jfscsi.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * A command for the control file: 4 bytes of code, 4 of length, and a body. Fields at the end of a
 * body may be missing.
 */
public sealed interface Request {
  int HEADER_BYTES = 8;

  /** Starts a reply frame of two 8-byte counts. */
  byte PROGRESS = (byte) 0xFE;

  /**
   * Starts a last reply frame of 4 bytes of length, and JSON. Any other first byte is an errno, and
   * the last frame.
   */
  byte DATA = (byte) 0xFF;

  record Remove(long parent, Bytes name, boolean skipTrash, int threads) implements Request {
    static final int CODE = 1002;
  }

  /** A path is from the mount's root, or "inode:" and a number. */
  record Warm(List<String> paths, int threads, boolean background, Action action)
      implements Request {
    static final int CODE = 1004;

    /** JuiceFS sends up to 10,240 at a time. */
    static final int MOST_PATHS = 16_384;

    static final int LONGEST_PATH = 4096;
  }

  record Info(long inode, boolean recursive, boolean raw, boolean strict) implements Request {
    static final int CODE = 1005;
  }

  record Clone(
      long source,
      long sourceParent,
      long parent,
      Bytes name,
      int umask,
      boolean preserve,
      int threads)
      implements Request {
    static final int CODE = 1006;
  }

  record Summarize(long inode, int depth, int entries, boolean strict) implements Request {
    static final int CODE = 1007;
  }

  record Compact(long inode, int threads) implements Request {
    static final int CODE = 1008;
  }

  enum Action {
    FILL(0),
    EVICT(1),
    CHECK(2);
    private final int code;

    Action(int code) {
      this.code = code;
    }
  }

  default byte[] encode() {
    byte[] paths =
        this instanceof Warm warm ? String.join("\n", warm.paths).getBytes(UTF_8) : new byte[0];
    ByteBuffer out = ByteBuffer.allocate(paths.length + 512).position(HEADER_BYTES);
    ByteBuffer _ =
        switch (this) {
          case Remove r ->
              putName(out.putInt(0, Remove.CODE).putLong(r.parent), r.name)
                  .put(bit(r.skipTrash))
                  .put((byte) r.threads);
          case Warm r ->
              out.putInt(0, Warm.CODE)
                  .putInt(paths.length)
                  .put(paths)
                  .putShort((short) r.threads)
                  .put(bit(r.background))
                  .put((byte) r.action.code);
          case Info r ->
              out.putInt(0, Info.CODE)
                  .putLong(r.inode)
                  .put(bit(r.recursive))
                  .put(bit(r.raw))
                  .put(bit(r.strict));
          case Clone r ->
              putName(
                      out.putInt(0, Clone.CODE)
                          .putLong(r.source)
                          .putLong(r.sourceParent)
                          .putLong(r.parent),
                      r.name)
                  .putShort((short) r.umask)
                  .put((byte) (r.preserve ? 2 : 0))
                  .put((byte) r.threads);
          case Summarize r ->
              out.putInt(0, Summarize.CODE)
                  .putLong(r.inode)
                  .put((byte) r.depth)
                  .put((byte) r.entries)
                  .put(bit(r.strict));
          case Compact r ->
              out.putInt(0, Compact.CODE).putLong(r.inode).putShort((short) r.threads);
        };
    return Arrays.copyOf(out.putInt(4, out.position() - HEADER_BYTES).array(), out.position());
  }

  static Request decode(byte[] message) throws FsException {
    var in = ByteBuffer.wrap(message);
    try {
      int code = in.getInt();
      int _ = in.getInt();
      return switch (code) {
        case Remove.CODE -> new Remove(in.getLong(), name(in), (next(in, 0) & 1) != 0, next(in, 1));
        case Warm.CODE ->
            new Warm(
                paths(take(in, in.getInt())), in.getChar(), in.get() != 0, action(next(in, 0)));
        case Info.CODE ->
            new Info(in.getLong(), next(in, 1) != 0, next(in, 0) != 0, next(in, 0) != 0);
        case Clone.CODE ->
            new Clone(
                in.getLong(),
                in.getLong(),
                in.getLong(),
                name(in),
                in.getChar(),
                (in.get() & 2) != 0,
                next(in, 1));
        case Summarize.CODE ->
            new Summarize(in.getLong(), next(in, 3), next(in, 10), next(in, 0) != 0);
        case Compact.CODE -> new Compact(in.getLong(), in.getChar());
        default -> throw new FsException(Errno.EINVAL, "unknown command " + code);
      };
    } catch (BufferUnderflowException e) {
      throw new FsException(Errno.EINVAL, "the request is cut short", e);
    }
  }

  private static List<String> paths(byte[] lines) throws FsException {
    List<String> paths = List.of(new String(lines, UTF_8).split("\n", Warm.MOST_PATHS + 1));
    if (paths.size() > Warm.MOST_PATHS) {
      throw new FsException(Errno.EINVAL, "the request has too many paths");
    }
    if (paths.stream().anyMatch(path -> path.length() > Warm.LONGEST_PATH)) {
      throw new FsException(Errno.ENAMETOOLONG, "a path is too long");
    }
    return paths;
  }

  private static Action action(int code) throws FsException {
    return Arrays.stream(Action.values())
        .filter(action -> action.code == code)
        .findAny()
        .orElseThrow(() -> new FsException(Errno.EINVAL, "unknown cache action " + code));
  }

  private static byte bit(boolean value) {
    return (byte) (value ? 1 : 0);
  }

  private static ByteBuffer putName(ByteBuffer out, Bytes name) {
    if (name.length() > 255) {
      throw new IllegalArgumentException("a name has at most 255 bytes");
    }
    return out.put((byte) name.length()).put(name.array());
  }

  private static int next(ByteBuffer in, int ifMissing) {
    return in.hasRemaining() ? Byte.toUnsignedInt(in.get()) : ifMissing;
  }

  private static Bytes name(ByteBuffer in) {
    return Bytes.wrap(take(in, Byte.toUnsignedInt(in.get())));
  }

  private static byte[] take(ByteBuffer in, int length) {
    if (length < 0 || length > in.remaining()) {
      throw new BufferUnderflowException();
    }
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }
}
