package io.jfscsi.core.fs.state;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jfscsi.core.linux.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * A memfd with all that a successor needs. It is sparse: its size is address space, and only pages
 * in use take memory. Any change to what an area holds needs a new {@link #VERSION}, and a reader
 * for the old one.
 */
@SuppressWarnings("EnumOrdinal") // The order of the constants is the layout.
public final class SharedState {
  public static final int VERSION = 1;

  private static final long MAGIC = 0x6A66_732D_6373_6900L;
  private static final int MADV_REMOVE = 9;
  private static final int MADV_NOHUGEPAGE = 15;
  private static final int MADV_POPULATE_WRITE = 23;

  /** The parts, in the order in which they lie. */
  public enum Area {
    HEADER(2L << 20),
    REQUESTS(1L << 30),
    HANDLES(32L << 20),
    JOURNAL(8L << 20),
    LISTINGS(64L << 30),
    FRAMES(32L << 30);

    private final long sizeBytes;

    Area(long sizeBytes) {
      this.sizeBytes = sizeBytes;
    }
  }

  /** The numbers in the header, in the order in which they lie. All are 0 at first. */
  public enum Word {
    LAYOUT,
    SESSION,
    EPOCH,
    /** Tells one volume and subdirectory from another. */
    VOLUME,
    /** What was agreed with the kernel at INIT. */
    FEATURES,
    /** How many request slots have ever been used. */
    SLOTS,
    /** The size of the largest read or write, which INIT fixes. */
    MAX_IO
  }

  private final FileChannel file;
  private final MemorySegment memory;

  private SharedState(FileChannel file) throws IOException {
    this.file = file;
    memory =
        file.map(FileChannel.MapMode.READ_WRITE, 0, offset(Area.values().length), Arena.ofAuto());
    // A huge page would cost 2 MiB for each small file.
    Libc.MADVISE.call(memory.address(), memory.byteSize(), MADV_NOHUGEPAGE);
  }

  /** The descriptor of a new, empty state. */
  public static int createDescriptor() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      return Libc.MEMFD_CREATE.require(
          "cannot make shared memory", arena.allocateFrom("jfs").address(), /* MFD_CLOEXEC */ 1);
    }
  }

  /** A state for this process alone. */
  public static SharedState createPrivate() throws IOException {
    int descriptor = createDescriptor();
    try {
      return map(descriptor);
    } finally {
      Libc.CLOSE.call(descriptor);
    }
  }

  /**
   * Maps a state, which another process may still be using. The descriptor must stay open once
   * {@link #own} is called.
   */
  public static SharedState map(int descriptor) throws IOException {
    var state =
        new SharedState(
            FileChannel.open(
                Path.of("/proc/self/fd/" + descriptor),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE));
    long layout = state.get(Word.LAYOUT);
    if (layout != 0 && layout != (MAGIC | VERSION)) {
      throw new IOException(
          "the live mount's state has version "
              + (layout & 0xFF)
              + ", and this client knows only "
              + VERSION);
    }
    state.set(Word.LAYOUT, MAGIC | VERSION);
    return state;
  }

  /**
   * Waits until no other process owns the state. The kernel lets go only when that one's last
   * thread has ended.
   */
  public void own() throws IOException {
    file.lock();
  }

  public MemorySegment area(Area area) {
    return memory.asSlice(offset(area.ordinal()), area.sizeBytes);
  }

  private static long offset(int areas) {
    long offset = 0;
    for (int i = 0; i < areas; i++) {
      offset += Area.values()[i].sizeBytes;
    }
    return offset;
  }

  public long get(Word word) {
    return memory.getAtIndex(JAVA_LONG, word.ordinal());
  }

  public void set(Word word, long value) {
    memory.setAtIndex(JAVA_LONG, word.ordinal(), value);
    VarHandle.fullFence();
  }

  /** Gives whole pages back to the system; they read as zeros afterwards. */
  public static void discard(MemorySegment pages) {
    Libc.MADVISE.call(pages.address(), pages.byteSize(), MADV_REMOVE);
  }

  /**
   * Makes whole pages present and writable, without changing them. Nobody else may be writing to
   * them.
   */
  public static void touch(MemorySegment pages) {
    // Kernels before 5.14 lack the call.
    if (Libc.MADVISE.call(pages.address(), pages.byteSize(), MADV_POPULATE_WRITE) < 0) {
      for (long at = 0; at < pages.byteSize(); at += 4096) {
        JAVA_LONG.varHandle().getAndAdd(pages, at, 0L);
      }
    }
  }

  /** Frees a private state. */
  public void destroy() throws IOException {
    discard(memory);
    file.close();
  }
}
