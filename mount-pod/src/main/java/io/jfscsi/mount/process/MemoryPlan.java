package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.options.ClientFlags;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Divides the memory that the container, or else the machine, has for both processes. */
record MemoryPlan(long limitBytes) {
  private static final long MIB = 1 << 20;
  private static final long LEAST_BYTES = 256 * MIB;

  /** Below this, the smallest sizes that work can add up to more than the limit. */
  static final long SAFE_BYTES = 384 * MIB;

  /** Code, class data and background threads of both processes, and the supervisor's heap. */
  private static final long FIXED_BYTES = 144 * MIB;

  private static final long ROOMY_BYTES = 2048 * MIB;

  static MemoryPlan ofThisProcess() {
    return new MemoryPlan(
        ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class)
            .getTotalMemorySize());
  }

  /** The collector lets garbage pile up to this, so it stays small on a large machine too. */
  long heapBytes() {
    return Math.clamp(limitBytes / 16 * 3, 48 * MIB, 384 * MIB);
  }

  /** The C library otherwise keeps freed blocks, in eight heaps for each of the host's cores. */
  Map<String, String> workerEnvironment() {
    return limitBytes >= ROOMY_BYTES
        ? Map.of()
        : Map.of("MALLOC_ARENA_MAX", "2", "MALLOC_MMAP_THRESHOLD_", "131072");
  }

  /** For the buffer and a memory cache. */
  private long leftBytes() {
    // Four Scratch areas take up to an eighth of the heap's size each, and spare Buffers a sixth.
    long codecBytes = heapBytes() / 2 + heapBytes() / 6;
    // Their threads' stacks may take as much as the slots, and so may those who wait for locks.
    long requestBytes = 3 * slotsBytes();
    return Math.max(
        ClientFlags.MIN_BUFFER_BYTES,
        limitBytes - FIXED_BYTES - heapBytes() - codecBytes - requestBytes);
  }

  /** For the requests in progress. */
  long slotsBytes() {
    return Math.clamp(limitBytes / 16, 16 * MIB, 256 * MIB);
  }

  /** The flags, with the buffer and a memory cache cut down to what is left. */
  List<String> fit(List<String> arguments, ClientFlags flags) throws FsException {
    if (limitBytes < LEAST_BYTES) {
      throw new FsException(
          Errno.ENOMEM,
          "the client needs a memory limit of at least 256Mi, and has " + limitBytes / MIB + "Mi");
    }
    long left = leftBytes();
    long cache = flags.cache().onDisk() ? 0 : flags.cache().sizeBytes();
    if (flags.bufferBytes() + cache <= left) {
      return arguments;
    }
    long cacheShare = Math.min(left / 3, left - ClientFlags.MIN_BUFFER_BYTES);
    long buffer = Math.min(flags.bufferBytes(), left - Math.min(cache, cacheShare));
    var fitted = new ArrayList<>(arguments);
    fitted.add("--buffer-size=" + buffer / MIB);
    if (cache > 0) {
      fitted.add("--cache-size=" + Math.min(cache, left - buffer) / MIB);
    }
    return fitted;
  }
}
