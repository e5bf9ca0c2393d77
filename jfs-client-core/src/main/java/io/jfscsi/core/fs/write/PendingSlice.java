package io.jfscsi.core.fs.write;

import io.jfscsi.core.FsException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A slice that is being written. Bytes are only ever added at its end, wherever in the file they
 * belong.
 */
final class PendingSlice {
  /** A block whose bytes are still in a frame. */
  static final class Unsent {
    final PendingSlice slice;
    final int index;
    final int frame;
    final int row;
    final CompletableFuture<@Nullable FsException> outcome = new CompletableFuture<>();
    boolean claimed;

    Unsent(PendingSlice slice, int index, int frame, int row) {
      this.slice = slice;
      this.index = index;
      this.frame = frame;
      this.row = row;
    }
  }

  final long id;
  final Map<Integer, Unsent> unsent = new HashMap<>();
  int sizeBytes;

  /** The offset in the file that would continue the last write. */
  long nextOffset;

  PendingSlice(long id) {
    this.id = id;
  }
}
