package io.jfscsi.mount.fuse;

import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.SystemException;
import java.io.UncheckedIOException;
import java.time.Duration;

/** The descriptor of a mount. Calls return a count, or minus the errno. */
record Device(int descriptor) {
  private static final int F_SETFL = 4;

  void stopBlocking() throws SystemException {
    Libc.FCNTL.require("cannot use the FUSE device", descriptor, F_SETFL, Libc.O_NONBLOCK);
  }

  int read(long address, int capacity) {
    return Libc.READ.call(descriptor, address, capacity);
  }

  int write(long address, int length) {
    return Libc.WRITE.call(descriptor, address, length);
  }

  /** Whether a request, or the end of the mount, arrives in time. */
  boolean await(Duration timeout) {
    try {
      return Libc.awaitReadable(descriptor, timeout);
    } catch (SystemException e) {
      throw new UncheckedIOException(e);
    }
  }
}
