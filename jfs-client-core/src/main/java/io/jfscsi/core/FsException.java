package io.jfscsi.core;

import org.jspecify.annotations.Nullable;

/**
 * A failure with its errno. The message is one line that names the cause and holds no secret, so
 * that a command or an event can show it as it is.
 *
 * <p>While a volume is being opened or formatted, EINVAL means bad input, EACCES refused
 * credentials, ENOENT a missing volume or bucket, ENOTSUP a feature that we lack, and EIO a server
 * that cannot be reached.
 */
public class FsException extends Exception {
  private static final long serialVersionUID = 1;

  private final Errno errno;

  public FsException(Errno errno, String message) {
    this(errno, message, null);
  }

  public FsException(Errno errno, String message, @Nullable Throwable cause) {
    // Most errnos are routine answers, so only EIO pays for a stack trace.
    super(message, cause, true, errno == Errno.EIO);
    this.errno = errno;
  }

  public Errno errno() {
    return errno;
  }
}
