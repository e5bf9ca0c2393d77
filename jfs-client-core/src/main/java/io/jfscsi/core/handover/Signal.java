package io.jfscsi.core.handover;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One message. Descriptors travel beside it: the FUSE device first, then the memfd. */
public record Signal(
    int version,
    Type type,
    @Nullable ClientSettings settings,
    @Nullable Errno errno,
    @Nullable String cause) {
  public static final int VERSION = 1;

  static final Gson JSON = new Gson();

  /** The first four are the plugin's requests, the others are the client's. */
  public enum Type {
    PREPARE,
    SERVE,
    STOP,
    DRAIN,
    IDLE,
    PREPARED,
    HOLDING,
    SERVING,
    DRAINED,
    FAILED
  }

  public static Signal of(Type type) {
    return new Signal(VERSION, type, null, null, null);
  }

  public static Signal prepare(ClientSettings settings) {
    return new Signal(VERSION, Type.PREPARE, settings, null, null);
  }

  public static Signal failed(FsException failure) {
    return new Signal(VERSION, Type.FAILED, null, failure.errno(), failure.getMessage());
  }

  /** The failure that a FAILED message reports. */
  public FsException failure() {
    return new FsException(
        Objects.requireNonNullElse(errno, Errno.EIO),
        Objects.requireNonNullElse(cause, "the client named no cause"));
  }

  public byte[] encode() {
    return JSON.toJson(this).getBytes(UTF_8);
  }

  /** A refusal never quotes the message, which may hold credentials. */
  public static Signal decode(byte[] bytes) throws IOException {
    Signal signal;
    try {
      signal = JSON.fromJson(new String(bytes, UTF_8), Signal.class);
    } catch (JsonParseException e) {
      throw new IOException("a hand-over message is not JSON");
    }
    if (signal == null || signal.version != VERSION || signal.type == null) {
      throw new IOException("a hand-over message is not of version " + VERSION);
    }
    return signal;
  }
}
