package io.jfscsi.core.fs;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.fs.state.Table;
import io.jfscsi.core.metrics.Metrics;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The open handles, with those that a predecessor left. */
public final class Handles {
  private final Table table;
  private final Map<Long, Handle> byId = new ConcurrentHashMap<>();

  /** Starts at random, so that a repeated release cannot name a successor's new handle. */
  private final AtomicLong serial =
      new AtomicLong(ThreadLocalRandom.current().nextLong(1, 1L << 43));

  Handles(SharedState state) {
    table = new Table(state.area(SharedState.Area.HANDLES), 1 << Handle.ROW_BITS, Handle.FIELDS);
    for (int row : table.rows()) {
      register(row);
    }
    Metrics.gauge("fuse_open_handlers", "Open files and directories", byId::size);
  }

  private Handle register(int row) {
    var handle = new Handle(table, row);
    byId.put(handle.id(), handle);
    return handle;
  }

  Handle add(long inode, int flags, long request, boolean directory) throws FsException {
    int row = table.add(serial.incrementAndGet(), inode, flags, request, directory ? 1 : 0);
    if (row < 0) {
      throw new FsException(Errno.ENFILE, "a mount holds at most " + byId.size() + " open files");
    }
    return register(row);
  }

  public Handle get(long id) throws FsException {
    Handle handle = byId.get(id);
    if (handle == null) {
      throw new FsException(Errno.EBADF, "the handle is closed");
    }
    return handle;
  }

  /** The handle that a predecessor opened for a request, or null. */
  public @Nullable Handle openedFor(long request) {
    return byId.values().stream()
        .filter(handle -> handle.request() == request)
        .findAny()
        .orElse(null);
  }

  Collection<Handle> all() {
    return byId.values();
  }

  /** False if it was removed before. */
  boolean remove(Handle handle) {
    boolean present = byId.remove(handle.id(), handle);
    if (present) {
      table.remove(handle.row());
    }
    return present;
  }
}
