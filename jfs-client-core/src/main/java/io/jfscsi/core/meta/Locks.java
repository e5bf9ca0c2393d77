package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.LockOwner;
import io.jfscsi.core.meta.record.RangeLock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * flock and POSIX locks, across all clients. Repeating a call is harmless, so none needs a lane. A
 * lock that cannot be had gives EAGAIN, or, when waiting, EINTR once the caller is interrupted.
 */
public final class Locks {
  private static final long FIRST_POLL_MILLIS = 1;
  private static final long LAST_POLL_MILLIS = 50;
  private static final int STRIPES = 64;

  private final Context context;
  private final long session;

  // What this client believes that it holds, by inode. It is also the first guess at all holders.
  private final Map<Long, Map<Key.Flock, LockMode>> flocks = new ConcurrentHashMap<>();
  private final Map<Long, Map<Key.Plock, List<RangeLock>>> plocks = new ConcurrentHashMap<>();
  private final Object[] turns = Stream.generate(Object::new).limit(STRIPES).toArray();

  Locks(Context context) {
    this.context = context;
    session = context.session().id();
  }

  /** Learns which locks a predecessor left to this process. */
  void inherit() throws FsException {
    var mine = new Group.LockedBy(session);
    for (Key.Locked locked : context.engine().members(mine).keySet()) {
      long inode = locked.inode();
      if (locked.posix()) {
        keep(
            plocks,
            inode,
            own(context.engine().members(new Group.Plocks(inode)), Key.Plock::owner));
      } else {
        keep(
            flocks,
            inode,
            own(context.engine().members(new Group.Flocks(inode)), Key.Flock::owner));
      }
    }
  }

  public Map<Key.Flock, LockMode> flocksOn(long inode) throws FsException {
    return context.engine().members(new Group.Flocks(context.root().in(inode)));
  }

  public Map<Key.Plock, List<RangeLock>> rangesOn(long inode) throws FsException {
    return context.engine().members(new Group.Plocks(context.root().in(inode)));
  }

  /** Whether this owner holds POSIX locks on the inode. Asks nobody. */
  public boolean holdsRanges(long inode, long owner) {
    long stored = context.root().in(inode);
    return plocks
        .getOrDefault(stored, Map.of())
        .containsKey(new Key.Plock(stored, new LockOwner(session, owner)));
  }

  /** Takes, changes or releases a flock. Releasing what is not held asks nobody. */
  public void flock(Caller caller, long inode, long owner, LockMode mode, boolean wait)
      throws FsException {
    long stored = context.root().in(inode);
    var key = new Key.Flock(stored, new LockOwner(session, owner));
    acquire(
        caller,
        stored,
        wait,
        () -> {
          boolean granted = tryFlock(key, mode);
          if (!granted && wait) {
            // As on Linux, a conversion lets go first; two that waited while holding would wait for
            // good.
            tryFlock(key, LockMode.UNLOCK);
          }
          return granted;
        });
  }

  private boolean tryFlock(Key.Flock key, LockMode mode) throws FsException {
    var index = new Key.Locked(session, key.inode(), false);
    return change(
        flocks,
        new Group.Flocks(key.inode()),
        key,
        index,
        Key.Flock::owner,
        mode == LockMode.UNLOCK,
        all ->
            all.entrySet().stream()
                .anyMatch(
                    other -> !other.getKey().equals(key) && other.getValue().conflictsWith(mode)),
        held -> mode == LockMode.UNLOCK ? null : mode,
        () ->
            Changelog.call(
                "FLOCK",
                key.inode(),
                Long.toUnsignedString(key.owner().token()),
                mode.name().charAt(0)));
  }

  /** Takes or releases a byte range. Releasing where nothing is held asks nobody. */
  public void setRange(Caller caller, long inode, long owner, RangeLock request, boolean wait)
      throws FsException {
    long stored = context.root().in(inode);
    var key = new Key.Plock(stored, new LockOwner(session, owner));
    var index = new Key.Locked(session, stored, true);
    acquire(
        caller,
        stored,
        wait,
        () ->
            change(
                plocks,
                new Group.Plocks(stored),
                key,
                index,
                Key.Plock::owner,
                request.mode() == LockMode.UNLOCK,
                all -> RangeLocks.blocker(all, key, request) != null,
                held -> {
                  List<RangeLock> after =
                      RangeLocks.apply(held == null ? List.of() : held, request);
                  return after.isEmpty() ? null : after;
                },
                () ->
                    Changelog.call(
                        "SETLK",
                        stored,
                        Long.toUnsignedString(owner),
                        request.mode().name().charAt(0),
                        request.start(),
                        request.end(),
                        request.pid())));
  }

  /** A lock that would block the request, or null. */
  public @Nullable RangeLock testRange(long inode, long owner, RangeLock request)
      throws FsException {
    long stored = context.root().in(inode);
    return RangeLocks.blocker(
        context.options().readOnly() ? plocks.getOrDefault(stored, Map.of()) : rangesOn(inode),
        new Key.Plock(stored, new LockOwner(session, owner)),
        request);
  }

  private interface Attempt {
    boolean run() throws FsException;
  }

  private void acquire(Caller caller, long inode, boolean wait, Attempt attempt)
      throws FsException {
    context.bursts().interrupt();
    Object turn = turn(inode);
    synchronized (turn) {
      for (long pause = FIRST_POLL_MILLIS;
          !attempt.run();
          pause = Math.min(LAST_POLL_MILLIS, pause + 1 + pause / 4)) {
        if (!wait) {
          throw new FsException(Errno.EAGAIN, "the file is locked");
        }
        try {
          turn.wait(pause);
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
        }
        if (caller.interrupted().getAsBoolean() || Thread.currentThread().isInterrupted()) {
          throw new FsException(Errno.EINTR, "interrupted while waiting for a lock");
        }
      }
      // Waiters of this client need not sit out their pause.
      turn.notifyAll();
    }
  }

  private Object turn(long inode) {
    return turns[Math.floorMod(inode, STRIPES)];
  }

  private <K extends Key<V>, V> boolean change(
      Map<Long, Map<K, V>> believed,
      Group<K, V> group,
      K key,
      Key.Locked index,
      Function<K, LockOwner> ownerOf,
      boolean releasing,
      Predicate<Map<K, V>> blocked,
      Function<@Nullable V, @Nullable V> update,
      Supplier<String> logged)
      throws FsException {
    long inode = index.inode();
    Map<K, V> mine = believed.getOrDefault(inode, Map.of());
    if (releasing && !mine.containsKey(key)) {
      return true;
    }
    if (context.options().readOnly()) {
      // It writes nothing, so its locks hold only among its own callers.
      if (blocked.test(mine)) {
        return false;
      }
      var held = new HashMap<>(mine);
      held.compute(key, (_, old) -> update.apply(old));
      keep(believed, inode, held);
      return true;
    }
    var after = new HashMap<K, V>();
    boolean granted =
        context
            .transactions()
            .call(txn -> {
              Map<K, V> all = Objects.requireNonNullElse(txn.assume(group, mine), Map.of());
              if (!releasing) {
                txn.inode(inode, Set.of());
                if (!all.keySet().containsAll(mine.keySet())) {
                  throw lost(inode);
                }
              }
              if (blocked.test(all)) {
                return false;
              }
              after.clear();
              after.putAll(own(all, ownerOf));
              V value = update.apply(all.get(key));
              if (value == null) {
                after.remove(key);
                txn.delete(key);
              } else {
                after.put(key, value);
                txn.put(key, value);
              }
              if (after.isEmpty()) {
                txn.delete(index);
              } else {
                txn.put(index, true);
              }
              txn.log(logged);
              return true;
            });
    if (granted) {
      // Locks that other owners lost stay believed until they let go, so their writes keep failing.
      mine.forEach((other, value) -> {
        if (!other.equals(key)) {
          after.putIfAbsent(other, value);
        }
      });
      keep(believed, inode, after);
    }
    return granted;
  }

  private <K, V> Map<K, V> own(Map<K, V> all, Function<K, LockOwner> ownerOf) {
    var mine = new HashMap<>(all);
    mine.keySet().removeIf(key -> ownerOf.apply(key).session() != session);
    return mine;
  }

  private static <K, V> void keep(Map<Long, Map<K, V>> believed, long inode, Map<K, V> held) {
    if (held.isEmpty()) {
      believed.remove(inode);
    } else {
      believed.put(inode, Map.copyOf(held));
    }
  }

  /**
   * A client that stalled past its session's expiry must not write as if it still held its locks.
   */
  void requireStillHeld(Transaction txn, long inode) throws FsException {
    requireStillHeld(txn, flocks, new Key.Locked(session, inode, false));
    requireStillHeld(txn, plocks, new Key.Locked(session, inode, true));
  }

  private void requireStillHeld(Transaction txn, Map<Long, ?> believed, Key.Locked index)
      throws FsException {
    if (believed.containsKey(index.inode()) && txn.assume(index, true) == null) {
      // An unlock or a new lock of our own may have passed this commit; take a turn to see.
      synchronized (turn(index.inode())) {
        if (believed.containsKey(index.inode()) && context.engine().get(index) == null) {
          throw lost(index.inode());
        }
      }
    }
  }

  private static FsException lost(long inode) {
    return new FsException(
        Errno.ENOLCK,
        "the locks on inode " + inode + " were lost when this client's session expired");
  }
}
