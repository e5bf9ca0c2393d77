package io.jfscsi.core.meta;

import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;

/** The result of a mutation: the inode as it was left, and for some a count. */
public record Effect(Node node, long count) {
  static Effect on(long inode, Attr attr) {
    return new Effect(new Node(inode, attr), 0);
  }
}
