package io.jfscsi.mount.fuse;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.meta.Lane;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * One thread's slot in the shared state, and the request that the kernel last copied there. It
 * stays until it is answered, so a successor can answer it instead. Offsets are those of the
 * request's own struct, after the header.
 */
final class Request {
  static final int MAX_DATA_BYTES = 1 << 20;

  /** Holds the largest extended attribute, however small reads and writes are. */
  static final int MIN_DATA_BYTES = 128 << 10;

  /** A multiple of every page size. */
  static final int SLOT_BYTES = MAX_DATA_BYTES + (64 << 10);

  private static final int IN_HEADER_BYTES = 40;
  private static final int OUT_HEADER_BYTES = 16;

  // The lane comes first. A write's payload and a read's answer each start on a page.
  private static final int INTERRUPTED = Lane.BYTES;
  private static final int SHORT_REPLY = 256;
  private static final int HEADER = 4096 - 80;
  private static final int BODY = HEADER + IN_HEADER_BYTES;
  private static final int LONG_REPLY = 8192;
  private static final int SHRUNK_END = 64 << 10;

  private final MemorySegment memory;
  private final ByteBuffer in;
  private final ByteBuffer out;
  private final Lane lane;
  private final int end;
  private int replyStart;
  private boolean replayed;
  private boolean shrunk = true;

  Request(int index, MemorySegment memory, int maxIoBytes) {
    end = LONG_REPLY + Math.max(maxIoBytes, MIN_DATA_BYTES);
    this.memory = memory;
    in = memory.asByteBuffer().order(ByteOrder.nativeOrder());
    out = memory.asByteBuffer().order(ByteOrder.nativeOrder());
    lane = new Lane(index, memory.asSlice(0, Lane.BYTES));
  }

  /**
   * Returns the request's length, or minus the errno. A page fault during the kernel's copy fails
   * the request if this process is being killed, so the pages are made present first.
   */
  int readFrom(Device device) {
    touch();
    return device.read(memory.address() + HEADER, end - HEADER);
  }

  private void touch() {
    if (shrunk) {
      SharedState.touch(memory.asSlice(0, end));
      shrunk = false;
    }
  }

  /** Gives back the memory that a short request and its reply do not need. */
  void shrink() {
    SharedState.discard(memory.asSlice(SHRUNK_END));
    shrunk = true;
  }

  boolean isShrunk() {
    return shrunk;
  }

  boolean isPresent() {
    return in.getInt(HEADER) != 0;
  }

  /** Takes on what a predecessor left here. */
  void replay() {
    SharedState.touch(memory.asSlice(0, SHRUNK_END));
    replayed = true;
  }

  boolean isReplayed() {
    return replayed;
  }

  void clear() {
    in.putInt(HEADER, 0);
    VarHandle.storeStoreFence();
    lane.clear();
    replayed = false;
  }

  Lane lane() {
    return lane;
  }

  void interrupt(long unique) {
    in.putLong(INTERRUPTED, unique);
    VarHandle.fullFence();
  }

  boolean isInterrupted() {
    VarHandle.acquireFence();
    return in.getLong(INTERRUPTED) == unique();
  }

  Opcode opcode() {
    return Opcode.of(in.getInt(HEADER + 4));
  }

  long unique() {
    return in.getLong(HEADER + 8);
  }

  long inode() {
    return in.getLong(HEADER + 16);
  }

  int uid() {
    return in.getInt(HEADER + 24);
  }

  int gid() {
    return in.getInt(HEADER + 28);
  }

  /** The calling thread, or 0 if whoever mounted cannot see it. */
  int pid() {
    return in.getInt(HEADER + 32);
  }

  int intAt(int offset) {
    return in.getInt(BODY + offset);
  }

  long longAt(int offset) {
    return in.getLong(BODY + offset);
  }

  Bytes nameAt(int offset) {
    int length = 0;
    while (in.get(BODY + offset + length) != 0) {
      length++;
    }
    return Bytes.wrap(bytesAt(offset, length));
  }

  byte[] bytesAt(int offset, int length) {
    byte[] bytes = new byte[length];
    in.get(BODY + offset, bytes);
    return bytes;
  }

  MemorySegment dataAt(int offset, int length) {
    return memory.asSlice(BODY + offset, length);
  }

  /** Starts the reply anew. It may have a few structs. */
  ByteBuffer reply() {
    replyStart = SHORT_REPLY;
    return out.limit(HEADER).position(replyStart);
  }

  /** Starts a reply of up to this many bytes. Only for a request of less than a page. */
  ByteBuffer longReply(int capacity) {
    touch();
    replyStart = LONG_REPLY;
    return out.limit(replyStart + Math.min(capacity, MAX_DATA_BYTES)).position(replyStart);
  }

  /** The room of a {@link #longReply}. */
  MemorySegment replyData(int length) {
    return memory.asSlice(LONG_REPLY, length);
  }

  /**
   * Sends the reply as far as it was written, or an errno alone. Returns as {@link Device#write}.
   */
  int send(Device device, int errno) {
    int start = replyStart - OUT_HEADER_BYTES;
    int length = errno == 0 ? out.position() - start : OUT_HEADER_BYTES;
    in.putInt(start, length).putInt(start + 4, -errno).putLong(start + 8, unique());
    return device.write(memory.address() + start, length);
  }

  /**
   * Whether the kernel still waits for the answer. An overlong reply to the request's interrupt
   * changes nothing, and is refused with EINVAL only while the request exists.
   */
  boolean isAwaited(Device device) {
    int length = OUT_HEADER_BYTES + 8;
    in.putInt(SHORT_REPLY, length)
        .putInt(SHORT_REPLY + 4, 0)
        .putLong(SHORT_REPLY + 8, unique() | 1);
    return device.write(memory.address() + SHORT_REPLY, length) == -Errno.EINVAL.number();
  }
}
