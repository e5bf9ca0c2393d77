package io.jfscsi.core.meta.sql;

import io.jfscsi.core.Errno;

/** What a database's error means for the caller. */
enum Fault {
  /** The server is away or no longer the primary: try again on a new connection. */
  OUTAGE(Errno.EIO),
  /** Another client got in the way: try again. */
  RACE(Errno.EIO),
  REFUSED(Errno.EACCES),
  NO_DATABASE(Errno.ENOENT),
  NOT_A_DATABASE(Errno.EINVAL),
  READ_ONLY(Errno.EROFS),
  NO_ROOM(Errno.ENOSPC),
  OTHER(Errno.EIO);
  private final Errno errno;

  Fault(Errno errno) {
    this.errno = errno;
  }

  Errno errno() {
    return errno;
  }
}
