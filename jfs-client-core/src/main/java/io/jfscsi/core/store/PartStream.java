package io.jfscsi.core.store;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.store.Attempts.Method;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/** Cuts a stream into the parts of one object. An object of one part is a plain upload. */
final class PartStream extends OutputStream {
  // S3 takes 10,000 parts, so an object may have 78 GiB.
  private static final int PART_BYTES = 8 << 20;

  record Target(Bucket bucket, String key, Tier tier, Attempts attempts, Bandwidth bandwidth) {}

  private final Target target;
  private final MemorySegment part;
  private Bucket.@Nullable Multipart multipart;
  private int sentParts;
  private int filled;

  private PartStream(Target target, MemorySegment part) {
    this.target = target;
    this.part = part;
  }

  static void upload(Target target, ObjectStore.Content content) throws FsException {
    try (Arena arena = Arena.ofShared()) {
      var out = new PartStream(target, arena.allocate(PART_BYTES));
      try {
        content.writeTo(out);
        out.finish();
      } catch (IOException e) {
        throw e.getCause() instanceof FsException cause
            ? cause
            : new FsException(Errno.EIO, "cannot write " + target.key + ": " + e.getMessage(), e);
      } finally {
        out.abandon();
      }
    }
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      if (filled == PART_BYTES) {
        try {
          sendPart();
        } catch (FsException e) {
          throw new IOException(e.getMessage(), e);
        }
      }
      int count = Math.min(length - done, PART_BYTES - filled);
      MemorySegment.copy(bytes, offset + done, part, ValueLayout.JAVA_BYTE, filled, count);
      filled += count;
      done += count;
    }
  }

  private Bucket.Multipart sendPart() throws FsException {
    if (multipart == null) {
      multipart =
          target.attempts.call(
              Method.PUT,
              target.bucket,
              target.key,
              () -> target.bucket.begin(target.key, target.tier));
    }
    Bucket.Multipart begun = multipart;
    target.bandwidth.spend(filled);
    send(() -> begun.putPart(sentParts, (long) sentParts * PART_BYTES, part.asSlice(0, filled)));
    sentParts++;
    filled = 0;
    return begun;
  }

  private void finish() throws FsException {
    if (multipart == null) {
      target.bandwidth.spend(filled);
      send(() -> target.bucket.put(target.key, part.asSlice(0, filled), target.tier));
    } else {
      send(sendPart()::complete);
      multipart = null;
    }
  }

  private void send(Attempts.Action action) throws FsException {
    target.attempts.run(Method.PUT, target.bucket, target.key, action);
  }

  private void abandon() {
    try {
      if (multipart != null) {
        multipart.abort();
      }
    } catch (IOException | FsException e) {
      // The failure that led here is the one to report. The parts are no object.
    }
  }
}
