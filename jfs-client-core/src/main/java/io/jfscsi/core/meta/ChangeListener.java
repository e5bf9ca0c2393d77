package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import java.time.Duration;

/**
 * Hears what other clients changed, on a thread that may block. Inodes are as callers know them.
 * Calls only end a cached answer early: one can be lost, so {@link Seen#keepNanos} still applies.
 */
public interface ChangeListener {
  /** The inode's attributes may have changed, and with them its content or its entries. */
  void inodeChanged(long inode);

  /** A name no longer leads to the inode that was handed out, or may no longer be missing. */
  void entryChanged(long parent, Bytes name);

  /** For how long the listener may keep a name. Older ones are not followed. */
  default Duration keepsNames() {
    return Duration.ofSeconds(1);
  }

  /**
   * For how long it may take a name to be missing. Unless that is zero, the client also caches
   * misses, so a lookup can fail to find what another client made a moment ago.
   */
  default Duration keepsMissingNames() {
    return Duration.ZERO;
  }
}
