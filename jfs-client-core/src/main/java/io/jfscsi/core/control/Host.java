package io.jfscsi.core.control;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;

/** What control commands need of the mount that they run in. Called on their own threads. */
public interface Host {
  /** Commits the pending writes of all open files. */
  void flushAll() throws FsException;

  /** Merges the slices of each of a file's chunks. */
  void compact(long inode) throws FsException;

  /** Makes the kernel look a name, and its directory's attributes, up again. */
  void entryChanged(long parent, Bytes name);
}
