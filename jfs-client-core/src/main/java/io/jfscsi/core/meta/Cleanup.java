package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Time;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The volume's housekeeping. Any client may run any of it at any time; {@link Jobs} takes turns.
 */
public final class Cleanup {
  private static final int MAX_STALE_SESSIONS = 1000;

  private final Context context;
  private final Engine engine;
  private final Removal removal;
  private final Pruning pruning;

  Cleanup(Context context, Removal removal, Pruning pruning) {
    this.context = context;
    this.engine = context.engine();
    this.removal = removal;
    this.pruning = pruning;
  }

  /** Ends the sessions that have expired. */
  public void staleSessions() throws FsException {
    long now = Time.now().seconds();
    List<Long> stale =
        engine.members(new Group.Sessions()).entrySet().stream()
            .filter(session -> session.getValue() < now)
            .map(session -> session.getKey().session())
            .filter(id -> id != context.session().id())
            .limit(MAX_STALE_SESSIONS)
            .toList();
    for (long session : stale) {
      endSession(session);
    }
  }

  /** Drops a session's locks and unlinked files, and then the session. */
  void endSession(long session) throws FsException {
    for (Key.Locked locked : engine.members(new Group.LockedBy(session)).keySet()) {
      context
          .transactions()
          .run(txn -> {
            if (locked.posix()) {
              txn.peekMembers(new Group.Plocks(locked.inode())).keySet().stream()
                  .filter(key -> key.owner().session() == session)
                  .forEach(txn::delete);
            } else {
              txn.peekMembers(new Group.Flocks(locked.inode())).keySet().stream()
                  .filter(key -> key.owner().session() == session)
                  .forEach(txn::delete);
            }
            txn.delete(locked);
          });
    }
    for (Key.Sustained sustained : engine.members(new Group.SustainedBy(session)).keySet()) {
      removal.releaseSustained(session, sustained.inode());
    }
    if (session == context.session().id()) {
      context.reclaimer().drain(Metadata.CLOSING_PATIENCE);
    }
    context
        .transactions()
        .run(txn -> {
          txn.delete(new Key.SessionInfo(session));
          txn.delete(new Key.SessionExpiry(session));
          txn.log(() -> Changelog.call("CLEANSESSION", session));
        });
  }

  /** Frees the data of files that were deleted before a time. */
  public void deletedFiles(Instant before) throws FsException {
    engine.forEachPage(
        new Group.DeletedFiles(),
        rows -> {
          List<Key.DeletedFile> due =
              rows.entrySet().stream()
                  .filter(row -> row.getValue() <= before.getEpochSecond())
                  .map(Map.Entry::getKey)
                  .toList();
          context.reclaimer().purgeFiles(due);
        });
  }

  /** Deletes the slices that nothing refers to. */
  public void deadSlices() throws FsException {
    engine.forEachPage(
        new Group.AllReferences(),
        rows ->
            context
                .reclaimer()
                .purgeSlices(
                    rows.entrySet().stream()
                        .filter(row -> row.getValue() <= 0)
                        .map(row -> row.getKey().slice())
                        .toList()));
  }

  /** Removes the trash, the delayed slices and the unfinished clones whose time is up. */
  public void expired(Instant now, LongConsumer progress) throws FsException {
    Instant expiry = now.minus(Duration.ofDays(context.setting().trashDays()));
    trash(expiry.minus(Duration.ofHours(1)), progress);
    delayedSlices(expiry);
    unfinishedClones(now.minus(Duration.ofDays(1)));
  }

  /**
   * Removes an inode that no directory names, unless it has changed since. A directory may hold
   * much that is wanted, so it goes to the trash if there is one.
   */
  public void orphan(Node node) throws FsException {
    context
        .transactions()
        .run(txn -> {
          if (!node.attr().equals(txn.read(new Key.Inode(node.inode())))) {
            return;
          }
          if (node.attr().isDirectory() && context.setting().trashDays() > 0) {
            removal.rescue(txn, node);
          } else if (node.attr().isDirectory()) {
            txn.put(new Key.Detached(node.inode()), txn.now.seconds());
          } else {
            removal.drop(
                txn,
                node.attr().parent(),
                new Node(node.inode(), node.attr().edit().nlink(1).build()));
          }
        });
    if (node.attr().isDirectory()) {
      pruning.discard(node.inode(), count -> {});
    }
  }

  /** Frees chunk lists whose inodes are gone. */
  public void orphanChunks(List<Key.Chunk> keys) throws FsException {
    for (Key.Chunk key : keys) {
      context
          .transactions()
          .run(txn -> {
            txn.refresh(List.of(new Key.Inode(key.inode()), key));
            if (txn.read(new Key.Inode(key.inode())) == null) {
              context
                  .reclaimer()
                  .release(
                      txn,
                      txn.chunk(key).stream()
                          .filter(record -> !record.isHole())
                          .map(Slice::stored)
                          .toList());
              txn.delete(key);
              txn.log(() -> Changelog.call("DELCHUNK", key.inode(), key.index()));
            }
          });
    }
  }

  /**
   * Replaces a directory's attr if it is still as found. A lost one is made only while its parent
   * names it.
   */
  public boolean repairDirectory(long inode, @Nullable Attr found, Attr sound) throws FsException {
    var key = new Key.Inode(inode);
    var name = new AtomicReference<Key.Edge>();
    if (found == null && inode != Inodes.ROOT) {
      engine.forEachPage(
          new Group.Entries(sound.parent()),
          rows ->
              rows.forEach((edge, entry) -> {
                if (entry.inode() == inode) {
                  name.set(edge);
                }
              }));
    }
    return context
        .transactions()
        .call(txn -> {
          Key.Edge edge = name.get();
          boolean named =
              found != null
                  || inode == Inodes.ROOT
                  || (edge != null && new Node(inode, sound).entry().equals(txn.read(edge)));
          if (!named || !Objects.equals(found, txn.read(key))) {
            return false;
          }
          txn.put(key, sound);
          txn.log(() -> Changelog.call("REPAIRDIR", inode));
          return true;
        });
  }

  /** Empties the hourly trash directories that ended before a time. */
  public void trash(Instant before, LongConsumer progress) throws FsException {
    for (Key.Edge hour : engine.members(new Group.Entries(Inodes.TRASH)).keySet()) {
      Instant start = Trash.startOf(hour.name());
      if (start != null && start.plus(Duration.ofHours(1)).isBefore(before)) {
        try {
          pruning.remove(Caller.ROOT, hour, true, progress);
        } catch (FsException e) {
          // ENOENT: another client got there first.
          if (e.errno() != Errno.ENOENT) {
            throw e;
          }
        }
      }
    }
  }

  /** Gives up the slices that compaction or truncation set aside before a time. */
  public void delayedSlices(Instant before) throws FsException {
    engine.forEachPage(
        new Group.AllDelayedSlices(),
        rows -> {
          List<Key.DelayedSlices> due =
              rows.keySet().stream().filter(key -> key.time() <= before.getEpochSecond()).toList();
          for (Key.DelayedSlices key : due) {
            context
                .transactions()
                .run(txn -> {
                  List<StoredSlice> slices = txn.assume(key, rows.get(key));
                  if (slices != null) {
                    txn.delete(key);
                    context.reclaimer().release(txn, slices);
                    txn.log(() -> Changelog.call("CLEANUP_DELAYED_SLICES", key.id(), key.time()));
                  }
                });
          }
        });
  }

  /** Removes the clones that began before a time and were never finished. */
  public void unfinishedClones(Instant before) throws FsException {
    for (Map.Entry<Key.Detached, Long> clone :
        engine.members(new Group.DetachedNodes()).entrySet()) {
      if (clone.getValue() <= before.getEpochSecond()) {
        pruning.discard(clone.getKey().inode(), count -> {});
      }
    }
  }

  /** Trims the changelog to the age and length that the setting allows. */
  public void changelog() throws FsException {
    long maxAge = context.setting().number("ChangeLogMaxAge");
    long maxLines = context.setting().number("ChangeLogMaxLines");
    long oldestKept = maxAge > 0 ? Time.now().seconds() - maxAge : Long.MIN_VALUE;
    var expired = new AtomicLong();
    var newest = new AtomicLong();
    engine.forEachPage(
        new Group.AllLogLines(0),
        rows ->
            rows.forEach((key, line) -> {
              newest.set(key.version());
              if (Changelog.secondOf(line) < oldestKept) {
                expired.set(key.version());
              }
            }));
    long upTo = Math.max(expired.get(), maxLines > 0 ? newest.get() - maxLines : 0);
    if (upTo > 0) {
      engine.commit(Commit.of(new Write.TrimLog(upTo)));
    }
  }

  /**
   * Waits until the data that this client has deleted is gone from the store. False if that takes
   * longer.
   */
  public boolean drain(Duration patience) {
    return context.reclaimer().drain(patience);
  }
}
