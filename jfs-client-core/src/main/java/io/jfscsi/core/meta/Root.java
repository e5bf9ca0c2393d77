package io.jfscsi.core.meta;

import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;

/** Translates between the volume's inodes and those of a client whose root is a subdirectory. */
final class Root {
  private volatile long inode = Inodes.ROOT;

  void moveTo(long directory) {
    inode = directory;
  }

  /** The stored number of a caller's inode. */
  long in(long callers) {
    return callers == Inodes.ROOT ? inode : callers;
  }

  long out(long stored) {
    return stored == inode ? Inodes.ROOT : stored;
  }

  Seen out(Seen seen) {
    return seen.inode() == inode
        ? new Seen(new Node(Inodes.ROOT, seen.attr()), seen.ageNanos())
        : seen;
  }
}
