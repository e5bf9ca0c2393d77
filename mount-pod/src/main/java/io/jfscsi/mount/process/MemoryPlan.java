package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.options.ClientFlags;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Divides the memory that the container, or else the machine, has for both processes. */
record MemoryPlan(long limitBytes) {
  private static final long MIB = 1 << 20;
  private static final long LEAST_BYTES = 256 * MIB;

  /**
   * Code, class data and stacks of both processes, the supervisor's heap, and the state's tables.
   */
  private static final long FIXED_BYTES = 128 * MIB;

  static MemoryPlan ofThisProcess() {
    return new MemoryPlan(
        ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class)
            .getTotalMemorySize());
  }

  /** The collector lets garbage pile up to this, so it stays small on a large machine too. */
  long heapBytes() {
    return Math.clamp(limitBytes / 4, 64 * MIB, 384 * MIB);
  }

  /** Each has a slot of 1 MiB. */
  int threads() {
    return Math.clamp(limitBytes / 16 / MIB, 16, 128);
  }

  /** The flags, with the buffer and a memory cache cut down to what is left. */
  List<String> fit(List<String> arguments, ClientFlags flags) throws FsException {
    if (limitBytes < LEAST_BYTES) {
      throw new FsException(
          Errno.ENOMEM,
          "the client needs a memory limit of at least 256Mi, and has " + limitBytes / MIB + "Mi");
    }
    long left = limitBytes - FIXED_BYTES - heapBytes() - threads() * MIB;
    long cache = flags.cache().onDisk() ? 0 : flags.cache().sizeBytes();
    if (flags.bufferBytes() + cache <= left) {
      return arguments;
    }
    long buffer = Math.min(flags.bufferBytes(), left - Math.min(cache, left / 3));
    var fitted = new ArrayList<>(arguments);
    fitted.add("--buffer-size=" + buffer / MIB);
    if (cache > 0) {
      fitted.add("--cache-size=" + Math.min(cache, left - buffer) / MIB);
    }
    return fitted;
  }
}
