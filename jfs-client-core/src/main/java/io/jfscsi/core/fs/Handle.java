package io.jfscsi.core.fs;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.read.Readahead;
import io.jfscsi.core.fs.state.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * An open file or directory. All that it must remember across a crash is in its row of the shared
 * state.
 */
public final class Handle {
  // The flags of open(2), which are the same on x86-64 and arm64.
  public static final int READ_ONLY = 0;
  public static final int WRITE_ONLY = 1;
  public static final int READ_WRITE = 2;
  public static final int EXCLUSIVE = 0200;
  public static final int TRUNCATE = 01000;
  public static final int APPEND = 02000;

  static final int ROW_BITS = 18;
  static final int FIELDS = 16;
  private static final int SERIAL = 0;
  private static final int INODE = 1;
  private static final int FLAGS = 2;
  private static final int REQUEST = 3;
  private static final int DIRECTORY = 4;
  private static final int ERROR = 5;
  private static final int PAGE = 6;
  private static final int FLOCKED = 7;
  private static final int FIRST_OWNER = 8;

  final Readahead readahead = new Readahead();
  final AtomicBoolean wasRead = new AtomicBoolean();
  private final Table table;
  private final int row;
  private final long id;
  private final long inode;
  private final int flags;
  private final boolean directory;

  Handle(Table table, int row) {
    this.table = table;
    this.row = row;
    id = table.get(row, SERIAL) << ROW_BITS | row;
    inode = table.get(row, INODE);
    flags = (int) table.get(row, FLAGS);
    directory = table.get(row, DIRECTORY) != 0;
  }

  /** Positive, and the same in a successor. */
  public long id() {
    return id;
  }

  public long inode() {
    return inode;
  }

  public int flags() {
    return flags;
  }

  public boolean isWritable() {
    return (flags & (WRITE_ONLY | READ_WRITE)) != 0;
  }

  boolean isDirectory() {
    return directory;
  }

  int row() {
    return row;
  }

  long request() {
    return table.get(row, REQUEST);
  }

  void fail(Errno errno) {
    table.set(row, ERROR, errno.number());
  }

  /**
   * The error stays for as long as the handle: the bytes are gone, and a child's close must not use
   * up its parent's report.
   */
  void requireNoLostWrite() throws FsException {
    long number = table.get(row, ERROR);
    if (number != 0) {
      throw new FsException(
          Arrays.stream(Errno.values())
              .filter(errno -> errno.number() == number)
              .findFirst()
              .orElse(Errno.EIO),
          "an earlier write to this file failed");
    }
  }

  /** Where a directory's current page is, or -1. */
  int page() {
    return (int) table.get(row, PAGE) - 1;
  }

  void page(int page) {
    table.set(row, PAGE, page + 1);
  }

  /**
   * Those who took POSIX locks through this handle and have not closed it. An open file
   * description's own locks end only with it.
   */
  synchronized List<Long> lockOwners() {
    var owners = new ArrayList<Long>(0);
    for (int field = FIRST_OWNER; field < FIELDS; field++) {
      if (table.get(row, field) != 0) {
        owners.add(table.get(row, field));
      }
    }
    return owners;
  }

  void flocked(boolean held) {
    table.set(row, FLOCKED, held ? 1 : 0);
  }

  boolean mayHoldLock() {
    return table.get(row, FLOCKED) != 0 || !lockOwners().isEmpty();
  }

  synchronized void addLockOwner(long owner) {
    if (!lockOwners().contains(owner)) {
      replaceOwner(0, owner);
    }
  }

  synchronized void removeLockOwner(long owner) {
    replaceOwner(owner, 0);
  }

  private void replaceOwner(long old, long owner) {
    for (int field = FIRST_OWNER; field < FIELDS; field++) {
      if (table.get(row, field) == old) {
        table.set(row, field, owner);
        return;
      }
    }
  }
}
