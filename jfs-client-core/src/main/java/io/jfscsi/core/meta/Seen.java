package io.jfscsi.core.meta;

import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;

/** An inode as it was no more than {@code ageNanos} ago. */
public record Seen(Node node, long ageNanos) {
  public long inode() {
    return node.inode();
  }

  public Attr attr() {
    return node.attr();
  }

  /** For how long a further cache may keep this, so that the two together meet the timeout. */
  public long keepNanos(long timeoutNanos) {
    return Math.max(0, timeoutNanos - ageNanos);
  }
}
