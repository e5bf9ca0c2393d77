package io.jfscsi.mount.fuse;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.control.VirtualFiles;
import io.jfscsi.core.fs.Handle;
import io.jfscsi.core.fs.Opening;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.Seen;
import io.jfscsi.core.meta.record.Node;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;

/** Requests that open and create files. */
final class OpenOperations {
  private static final int DIRECT_IO = 1;
  private static final int KEEP_CACHE = 2;
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final Served served;
  private final Features features;

  /** When a thread was last told ESTALE, by a hash of its id. The kernel tries again only once. */
  private final AtomicLongArray refusedAt = new AtomicLongArray(1024);

  OpenOperations(Served served, Features features) {
    this.served = served;
    this.features = features;
  }

  void open(Request request) throws FsException {
    long inode = request.inode();
    int flags = request.intAt(0);
    if (VirtualFiles.isVirtual(inode)) {
      long handle =
          served.virtual().open(served.caller(request), inode, (flags & 3) != Handle.READ_ONLY);
      request.reply().putLong(handle).putInt(DIRECT_IO).putInt(0);
      return;
    }
    Handle handle = served.reopened(request);
    boolean keepPages = false;
    if (handle != null) {
      served.kernel().inodeChanged(inode);
    } else {
      long askedAt = System.nanoTime();
      Opening.Opened opened = openByName(request, flags);
      handle = opened.handle();
      keepPages =
          served
              .kernel()
              .revalidate(inode, served.files().withPending(seen(opened), askedAt).attr());
      if (keepPages && (flags & 3) != Handle.WRITE_ONLY) {
        // The kernel will answer the reads by itself.
        served.meta().attributes().accessed(inode);
      }
    }
    putHandle(request.reply(), handle, keepPages);
  }

  private Opening.Opened openByName(Request request, int flags) throws FsException {
    int thread = Math.floorMod(request.pid(), refusedAt.length());
    long refused = refusedAt.getAndSet(thread, 0);
    boolean isRetry = refused != 0 && System.nanoTime() - refused < RETRY_NANOS;
    try {
      return served
          .files()
          .opening()
          .open(served.caller(request), request.inode(), flags, request.unique(), !isRetry);
    } catch (FsException e) {
      if (e.errno() == Errno.ESTALE && !isRetry) {
        refusedAt.set(thread, System.nanoTime());
      }
      throw e;
    }
  }

  void create(Request request, boolean named) throws FsException {
    Handle handle = served.reopened(request);
    Seen seen;
    if (handle != null) {
      seen = served.attributes(handle.inode());
    } else {
      long askedAt = System.nanoTime();
      Opening opening = served.files().opening();
      NewNode what =
          NewNode.file(request.intAt(4) & 07777, served.callers().umask(request.intAt(8)));
      Opening.Opened opened =
          named
              ? opening.create(
                  served.caller(request),
                  request.inode(),
                  served.changeable(request.inode(), request.nameAt(16)),
                  what,
                  request.intAt(0),
                  request.unique())
              : opening.createUnnamed(
                  served.caller(request),
                  request.inode(),
                  what,
                  request.intAt(0),
                  request.unique());
      handle = opened.handle();
      seen = served.files().withPending(seen(opened), askedAt);
    }
    ByteBuffer out = request.reply();
    // The kernel takes one link from an unnamed file itself.
    served
        .kernel()
        .putEntry(
            out,
            named
                ? seen
                : new Seen(
                    new Node(seen.inode(), seen.attr().edit().nlink(1).build()), Long.MAX_VALUE));
    putHandle(out, handle, false);
  }

  private static Seen seen(Opening.Opened opened) {
    return new Seen(new Node(opened.handle().inode(), opened.attr()), 0);
  }

  /** Whoever only writes gains nothing from the page cache, and saves a copy without it. */
  private void putHandle(ByteBuffer out, Handle handle, boolean keepPages) {
    boolean direct = (handle.flags() & 3) == Handle.WRITE_ONLY && features.writesCanSkipPages();
    out.putLong(handle.id())
        .putInt((keepPages ? KEEP_CACHE : 0) | (direct ? DIRECT_IO : 0))
        .putInt(0);
  }
}
