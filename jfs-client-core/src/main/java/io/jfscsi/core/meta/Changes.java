package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Watcher;
import io.jfscsi.core.meta.record.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Takes the engine's reports of other clients' changes to the cache at once, and on to a listener.
 */
final class Changes implements Watcher {
  /** Past this the listener misses some, and its own timeouts apply. */
  private static final int MAX_QUEUED = 100_000;

  /** Reports gather for this long after a batch, which bounds the reads that they cause. */
  private static final Duration PAUSE = Duration.ofMillis(10);

  private final Context context;
  private final RecordCache cache;
  private final Backlog<Long> inodes =
      new Backlog<>("pass on changes", MAX_QUEUED, 1000, this::passOn);
  private volatile @Nullable ChangeListener listener;

  Changes(Context context) {
    this.context = context;
    cache = context.cache();
  }

  void listen(ChangeListener newListener) {
    listener = newListener;
    context.names().keepMissing(newListener.keepsMissingNames().isPositive());
  }

  @Override
  public void inodeChanged(long inode) {
    cache.changed(new Key.Inode(inode));
    tell(inode);
  }

  private void tell(long inode) {
    if (listener != null) {
      inodes.offer(inode);
    }
  }

  @Override
  public void entriesChanged(long directory) {
    cache.changed(new Key.Edge(directory, Bytes.EMPTY));
    // JuiceFS leaves a directory's inode alone if it wrote that within the last 100 ms.
    tell(directory);
  }

  @Override
  public void reportedUpTo(long nanoTime) {
    cache.reportedUpTo(nanoTime);
  }

  @Override
  public void trusted() {
    cache.trust(true);
  }

  @Override
  public void doubted() {
    cache.trust(false);
  }

  /** Whatever takes a name from an inode also writes that inode, so only its name needs a look. */
  private void passOn(List<Long> changed) throws FsException {
    ChangeListener target = Objects.requireNonNull(listener);
    var names = new HashMap<Key.Edge, Long>();
    for (long inode : changed) {
      target.inodeChanged(context.root().out(inode));
      for (Bytes missing : context.names().takeMissing(inode)) {
        target.entryChanged(context.root().out(inode), missing);
      }
      Key.Edge name = context.names().handedOutWithin(target.keepsNames(), inode);
      if (name != null) {
        names.put(name, inode);
      }
    }
    // A record is reported once for each read, and a name may yet go with the next change. Reading
    // a deleted inode would leave its key with the server, so the names are looked at first.
    dropMoved(names, List.of(), target);
    dropMoved(names, names.values().stream().map(Key.Inode::new).toList(), target);
    LockSupport.parkNanos(PAUSE.toNanos());
  }

  private void dropMoved(
      Map<Key.Edge, Long> names, List<Key.Inode> readFirst, ChangeListener target)
      throws FsException {
    var queries = new ArrayList<Query<?>>(readFirst);
    queries.addAll(names.keySet());
    Values current = context.records().fetch(queries);
    for (Key.Edge name : List.copyOf(names.keySet())) {
      Entry entry = current.get(name);
      if (entry == null || !Objects.equals(names.get(name), entry.inode())) {
        names.remove(name);
        target.entryChanged(context.root().out(name.parent()), name.name());
      }
    }
  }

  void close() {
    inodes.close();
  }
}
