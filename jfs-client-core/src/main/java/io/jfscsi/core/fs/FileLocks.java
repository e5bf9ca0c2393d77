package io.jfscsi.core.fs;

import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.write.WriteBuffer;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.RangeLock;
import org.jspecify.annotations.Nullable;

/**
 * Locks that keep data coherent, as on NFS: letting go commits the file's writes, and taking one
 * reads its attributes anew.
 */
public final class FileLocks {
  private static final RangeLock UNLOCK_ALL = new RangeLock(LockMode.UNLOCK, 0, 0, Long.MAX_VALUE);

  private final Metadata meta;
  private final WriteBuffer writes;

  FileLocks(Metadata meta, WriteBuffer writes) {
    this.meta = meta;
    this.writes = writes;
  }

  /**
   * As flock(2). Returns the file as the engine has it once a lock is taken, or null after an
   * unlock.
   */
  public @Nullable Attr flock(Caller caller, Handle handle, long owner, LockMode mode, boolean wait)
      throws FsException {
    // A conversion lets go first.
    writes.flush(handle.inode());
    meta.locks().flock(caller, handle.inode(), owner, mode, wait);
    handle.flocked(mode != LockMode.UNLOCK);
    return mode == LockMode.UNLOCK ? null : meta.attributes().fetch(handle.inode());
  }

  /** As fcntl(2), with the result of {@link #flock}. */
  public @Nullable Attr setRange(
      Caller caller, Handle handle, long owner, RangeLock lock, boolean wait) throws FsException {
    if (lock.mode() != LockMode.WRITE && meta.locks().holdsRanges(handle.inode(), owner)) {
      writes.flush(handle.inode());
    }
    if (lock.mode() != LockMode.UNLOCK) {
      writes.placeAppends(handle.inode());
      handle.addLockOwner(owner);
    }
    meta.locks().setRange(caller, handle.inode(), owner, lock, wait);
    return lock.mode() == LockMode.UNLOCK ? null : meta.attributes().fetch(handle.inode());
  }

  /** Closing any descriptor of a file ends its owner's POSIX locks there. */
  public void closedBy(Handle handle, long owner) throws FsException {
    if (meta.locks().holdsRanges(handle.inode(), owner)) {
      setRange(Caller.ROOT, handle, owner, UNLOCK_ALL, false);
    }
    handle.removeLockOwner(owner);
  }
}
