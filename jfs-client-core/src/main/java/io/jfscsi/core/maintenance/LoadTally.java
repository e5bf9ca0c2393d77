package io.jfscsi.core.maintenance;

import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import java.util.HashMap;
import java.util.Map;

/** What a load has stored so far: usage, and the highest ids. */
final class LoadTally {
  private final Map<Long, Usage> users = new HashMap<>();
  private final Map<Long, Usage> groups = new HashMap<>();
  private final IdSet slices = new IdSet();
  private Usage total = Usage.NONE;
  private long lastInode = Inodes.ROOT;
  private long lastTrash;
  private long lastSlice;

  void addInode(long inode, Attr attr) {
    if (inode == Inodes.ROOT || inode == Inodes.TRASH) {
      return;
    }
    if (Inodes.isTrash(inode)) {
      lastTrash = Math.max(lastTrash, inode - Inodes.TRASH);
    } else {
      lastInode = Math.max(lastInode, inode);
    }
    Usage usage = Usage.of(attr);
    total = total.plus(usage);
    users.merge(Integer.toUnsignedLong(attr.uid()), usage, Usage::plus);
    groups.merge(Integer.toUnsignedLong(attr.gid()), usage, Usage::plus);
  }

  /** The write that counts one more record of a slice. */
  Write addReference(StoredSlice slice) {
    lastSlice = Math.max(lastSlice, slice.id());
    return slices.add(slice.id())
        ? new Write.NewSlice(slice, 1)
        : new Write.Add(new Key.References(slice), 1);
  }

  Map<Long, Usage> byOwner(QuotaId.Kind kind) {
    return kind == QuotaId.Kind.USER ? users : groups;
  }

  Usage total() {
    return total;
  }

  long lastInode() {
    return lastInode;
  }

  long lastTrash() {
    return lastTrash;
  }

  long lastSlice() {
    return lastSlice;
  }
}
