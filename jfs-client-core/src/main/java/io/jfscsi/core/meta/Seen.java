package io.jfscsi.core.meta;

import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;

/**
 * An inode as it was {@code ageNanos} ago. Whoever caches it further takes the age off their
 * timeout, so that the two caches together stay within it.
 */
public record Seen(Node node, long ageNanos) {
  public long inode() {
    return node.inode();
  }

  public Attr attr() {
    return node.attr();
  }
}
