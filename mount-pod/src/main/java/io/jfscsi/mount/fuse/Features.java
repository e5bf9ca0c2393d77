package io.jfscsi.mount.fuse;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.options.FuseFlags;
import io.jfscsi.core.volume.Volume;
import java.util.concurrent.CompletableFuture;

/**
 * What was agreed with the kernel at INIT. It is kept in the shared state, since INIT comes once.
 */
final class Features {
  private static final int MAJOR = 7;
  private static final int MINOR = 39;
  private static final int OLDEST_MINOR = 28;
  static final int MAX_BACKGROUND = 64;

  private static final int ASYNC_READ = 1;
  private static final int POSIX_LOCKS = 1 << 1;
  private static final int ATOMIC_O_TRUNC = 1 << 3;
  private static final int BIG_WRITES = 1 << 5;
  private static final int DONT_MASK = 1 << 6;
  private static final int FLOCK_LOCKS = 1 << 10;
  private static final int HAS_IOCTL_DIR = 1 << 11;
  private static final int AUTO_INVAL_DATA = 1 << 12;
  private static final int DO_READDIRPLUS = 1 << 13;

  private static final int PARALLEL_DIROPS = 1 << 18;
  private static final int POSIX_ACL = 1 << 20;
  private static final int MAX_PAGES = 1 << 22;
  private static final int CACHE_SYMLINKS = 1 << 23;
  private static final int HANDLE_KILLPRIV_V2 = 1 << 28;

  private final SharedState state;
  private final int wanted;
  private final int maxIoBytes;
  private final CompletableFuture<Boolean> agreed = new CompletableFuture<>();

  Features(SharedState state, FuseFlags flags, Volume volume, RequestLimits limits) {
    this.state = state;
    if (!wereStored()) {
      state.set(SharedState.Word.MAX_IO, Math.min(flags.maxIoBytes(), limits.maxIoBytes()));
    }
    maxIoBytes = (int) state.get(SharedState.Word.MAX_IO);
    wanted =
        ASYNC_READ
            | ATOMIC_O_TRUNC
            | BIG_WRITES
            | DONT_MASK
            | HAS_IOCTL_DIR
            | AUTO_INVAL_DATA
            | DO_READDIRPLUS
            | PARALLEL_DIROPS
            | MAX_PAGES
            | CACHE_SYMLINKS
            // A client with no session leaves locks to the kernel.
            | (volume.meta().options().readOnly() ? 0 : POSIX_LOCKS | FLOCK_LOCKS)

            // This flag also makes the kernel check permissions, for the unsquashed user.
            | (volume.setting().aclEnabled() && flags.allSquash() == null ? POSIX_ACL : 0)
            // Without it the kernel looks for file capabilities before each write, and removes
            // them.
            | (flags.enableCap() ? 0 : HANDLE_KILLPRIV_V2);
  }

  void negotiate(Request request) throws FsException {
    if (request.intAt(0) != MAJOR || request.intAt(4) < OLDEST_MINOR) {
      throw new FsException(
          Errno.EIO, "this kernel's FUSE is too old; Linux 5.10 or later is needed");
    }
    int minor = Math.min(MINOR, request.intAt(4));
    int flags = request.intAt(12) & wanted;
    state.set(SharedState.Word.FEATURES, (long) minor << 32 | flags);
    request
        .reply()
        .putInt(MAJOR)
        .putInt(minor)
        .putInt(request.intAt(8))
        .putInt(flags)
        .putChar((char) MAX_BACKGROUND)
        .putChar((char) (MAX_BACKGROUND * 3 / 4))
        .putInt(maxIoBytes)
        .putInt(/* time granularity */ 1)
        .putChar((char) (maxIoBytes / 4096))
        .put(new byte[34]);
  }

  /** Completes once INIT has been answered, by this process or another. */
  CompletableFuture<Boolean> agreed() {
    return agreed;
  }

  int maxIoBytes() {
    return maxIoBytes;
  }

  boolean wereStored() {
    return state.get(SharedState.Word.FEATURES) != 0;
  }

  /** From Linux 6.6 on, a write past the page cache also drops the pages that it outdates. */
  boolean writesCanSkipPages() {
    long word = state.get(SharedState.Word.FEATURES);
    return word >>> 32 >= 39 && (word & HANDLE_KILLPRIV_V2) != 0;
  }
}
