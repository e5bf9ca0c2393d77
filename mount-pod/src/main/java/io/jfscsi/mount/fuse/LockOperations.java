package io.jfscsi.mount.fuse;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.fs.FileLocks;
import io.jfscsi.core.fs.Handle;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.RangeLock;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Requests that take and end locks, closing among them. The kernel's pages are kept as coherent as
 * ours.
 */
record LockOperations(Served served, ServingThreads threads) {
  private static final int IS_FLOCK = 1;
  private static final int RELEASE_ENDS_FLOCK = 2;

  /** By the values of {@code l_type}. */
  private static final List<LockMode> MODES =
      List.of(LockMode.READ, LockMode.WRITE, LockMode.UNLOCK);

  private static RangeLock range(Request request) {
    return new RangeLock(
        MODES.get(request.intAt(32)), request.intAt(36), request.longAt(16), request.longAt(24));
  }

  void test(Request request) throws FsException {
    RangeLock found =
        served
            .meta()
            .locks()
            .testRange(Served.changeable(request.inode()), request.longAt(8), range(request));
    RangeLock answer = found != null ? found : new RangeLock(LockMode.UNLOCK, 0, 0, 0);
    request
        .reply()
        .putLong(answer.start())
        .putLong(answer.end())
        .putInt(MODES.indexOf(answer.mode()))
        .putInt(answer.pid());
  }

  void set(Request request, boolean wait) throws FsException {
    long inode = Served.changeable(request.inode());
    Handle handle = served.handle(request);
    if (range(request).mode() == LockMode.UNLOCK && handle.isWritable()) {
      // Only this makes the kernel hand over what was written through a mapping.
      dropPages(request);
    }
    Attr current;
    try {
      current = attempt(request, handle, false);
    } catch (FsException e) {
      if (!wait || e.errno() != Errno.EAGAIN) {
        throw e;
      }
      threads.queueForLock(request);
      try {
        current = attempt(request, handle, true);
      } finally {
        threads.endLockWait();
      }
    }
    if (current != null && !served.kernel().revalidate(inode, current)) {
      dropPages(request);
    }
  }

  private void dropPages(Request request) {
    threads.beginLockWait(request);
    try {
      served.kernel().dropPages(request.inode());
    } finally {
      threads.endLockWait();
    }
  }

  private @Nullable Attr attempt(Request request, Handle handle, boolean wait) throws FsException {
    FileLocks locks = served.files().locks();
    return (request.intAt(40) & IS_FLOCK) != 0
        ? locks.flock(
            served.caller(request), handle, request.longAt(8), range(request).mode(), wait)
        : locks.setRange(served.caller(request), handle, request.longAt(8), range(request), wait);
  }

  /** Comes with each close(2), which waits for the answer. */
  void flush(Request request) throws FsException {
    if (VirtualFiles.isVirtual(request.inode())) {
      return;
    }
    Handle handle = served.handle(request);
    try {
      if (handle.isWritable()) {
        served.files().flush(handle);
      }
    } finally {
      served.files().locks().closedBy(handle, request.longAt(16));
    }
  }

  /** Comes after the last close(2) and munmap(2). Nobody hears the answer. */
  void release(Request request) throws FsException {
    if (VirtualFiles.isVirtual(request.inode())) {
      served.virtual().release(request.longAt(0));
      return;
    }
    Handle handle = served.handle(request);
    try {
      if ((request.intAt(12) & RELEASE_ENDS_FLOCK) != 0) {
        served
            .files()
            .locks()
            .flock(Caller.ROOT, handle, request.longAt(16), LockMode.UNLOCK, false);
      }
    } finally {
      served.files().release(handle);
    }
  }
}
