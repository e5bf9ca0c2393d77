package io.jfscsi.core.fs;

import java.time.Duration;

/**
 * How one client buffers files.
 *
 * @param maxReadaheadBytes for one sequential reader; 0 turns off all reading ahead
 * @param openCache how long after an open the next may skip the engine, which gives up
 *     close-to-open consistency
 */
public record FileOptions(long writeBufferBytes, long maxReadaheadBytes, Duration openCache) {
  public static FileOptions defaults() {
    return new FileOptions(172 << 20, Long.MAX_VALUE, Duration.ZERO);
  }
}
