package io.jfscsi.core.meta.record;

/** An inode with its attributes. */
public record Node(long inode, Attr attr) {
  public Entry entry() {
    return new Entry(attr.type(), inode);
  }
}
