package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.linux.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Tells the kernel to drop pages or names. The kernel may wait for that, unkillably, on a request
 * that only we or our successor can answer. So it is done by a thread that shares no descriptors: a
 * killed process then gives up its sockets and locks at once, and the successor can start.
 */
final class Notifier {
  private static final int INVALIDATE_INODE = 2;
  private static final int INVALIDATE_ENTRY = 3;
  private static final int MAX_QUEUED = 10_000;
  private static final int SYS_CLOSE_RANGE = 436;
  private static final int CLOSE_RANGE_UNSHARE = 2;

  private record Notice(byte[] bytes, CompletableFuture<Boolean> sent) {}

  private final Device device;
  private final BlockingQueue<Notice> queue = new LinkedBlockingQueue<>(MAX_QUEUED);
  private final AtomicBoolean started = new AtomicBoolean();

  Notifier(Device device) {
    this.device = device;
  }

  /** Never waits in the kernel, so any thread may call it. */
  static void dropAttributes(Device device, long inode) {
    try (Arena arena = Arena.ofConfined()) {
      byte[] bytes = inodeNotice(inode, -1);
      device.write(arena.allocateFrom(ValueLayout.JAVA_BYTE, bytes).address(), bytes.length);
    }
  }

  /** Drops a file's attributes and pages, after writing back those that a mapping has changed. */
  CompletableFuture<Boolean> dropPages(long inode) {
    return post(inodeNotice(inode, 0));
  }

  CompletableFuture<Boolean> dropName(long parent, Bytes name) {
    return post(
        notice(INVALIDATE_ENTRY, 17 + name.length())
            .putLong(parent)
            .putInt(name.length())
            .putInt(0)
            .put(name.array())
            .array());
  }

  private static byte[] inodeNotice(long inode, long fromOffset) {
    return notice(INVALIDATE_INODE, 24).putLong(inode).putLong(fromOffset).array();
  }

  private static ByteBuffer notice(int code, int bodyBytes) {
    return ByteBuffer.allocate(16 + bodyBytes)
        .order(ByteOrder.nativeOrder())
        .putInt(16 + bodyBytes)
        .putInt(code)
        .putLong(0);
  }

  /** Past the queue's limit a notice is dropped, and the kernel's timeouts apply. */
  private CompletableFuture<Boolean> post(byte[] bytes) {
    var notice = new Notice(bytes, new CompletableFuture<>());
    if (!started.getAndSet(true)) {
      Thread.ofPlatform().daemon().name("fuse-notify").start(this::run);
    }
    if (!queue.offer(notice)) {
      notice.sent().complete(false);
    }
    return notice.sent();
  }

  /** With the jars closed to this thread, it must load none of our classes. */
  private void run() {
    MemorySegment buffer = Arena.global().allocate(8192);
    int kept = device.descriptor();
    if (Libc.SYSCALL.call(SYS_CLOSE_RANGE, kept + 1L, Integer.MAX_VALUE, CLOSE_RANGE_UNSHARE)
        == 0) {
      Libc.SYSCALL.call(SYS_CLOSE_RANGE, 0, kept - 1L, 0);
    }
    try {
      while (true) {
        Notice notice = queue.take();
        MemorySegment.copy(
            notice.bytes(), 0, buffer, ValueLayout.JAVA_BYTE, 0, notice.bytes().length);
        device.write(buffer.address(), notice.bytes().length);
        notice.sent().complete(true);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
