package io.jfscsi.core.maintenance;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.meta.record.Usage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.TreeMap;
import java.util.function.LongConsumer;

/** Finds the inodes that no directory names, and the chunk lists that no inode owns. */
final class Orphans {
  private static final int BATCH = 500;

  /** Directories with at most this many entries are read many to a round trip. */
  private static final int SMALL = 200;

  private final Engine engine;
  private final IdSet existing = new IdSet();
  private final List<Node> unnamed = new ArrayList<>();

  /** An inode that changed after {@code before} is left alone. */
  Orphans(Engine engine, Setting setting, Instant before, LongConsumer progress)
      throws FsException {
    this.engine = engine;
    var suspects = new IdSet();
    var directories = new IdSet();
    Scans.forEach(
        engine,
        new Group.AllInodes(),
        (key, attr) -> {
          existing.include(key.inode());
          if (attr.isDirectory()) {
            directories.include(key.inode());
          }
          if (key.inode() != Inodes.ROOT
              && key.inode() != Inodes.TRASH
              && attr.ctime().compareTo(Time.of(before)) < 0) {
            suspects.include(key.inode());
          }
          progress.accept(1);
        });
    var named = new IdSet();
    directories.forEachBatch(BATCH, batch -> readEntries(batch, setting.dirStats(), named));
    for (Key.SessionExpiry session : engine.members(new Group.Sessions()).keySet()) {
      Scans.forEach(
          engine, new Group.SustainedBy(session.session()), (key, _) -> named.include(key.inode()));
    }
    Scans.forEach(engine, new Group.DetachedNodes(), (key, _) -> named.include(key.inode()));
    suspects.removeAll(named);
    suspects.forEachBatch(BATCH, batch -> confirm(batch, Time.of(before)));
  }

  private void readEntries(List<Long> directories, boolean haveStats, IdSet named)
      throws FsException {
    Values stats =
        haveStats ? engine.read(directories.stream().map(Key.DirStat::new).toList()) : new Values();
    var small = new ArrayList<Group.Entries>();
    for (long directory : directories) {
      Usage usage = stats.get(new Key.DirStat(directory));
      if (usage != null && usage.inodes() <= SMALL) {
        small.add(new Group.Entries(directory));
      } else {
        Scans.forEach(
            engine, new Group.Entries(directory), (_, entry) -> named.include(entry.inode()));
      }
    }
    Values listings = engine.read(small);
    small.forEach(
        group -> listings.members(group).values().forEach(entry -> named.include(entry.inode())));
  }

  /**
   * A scan misses a name that moves, or one in a directory that is newer than the scan. So each
   * suspect is sought where it says it is. A later move changes its ctime, which its removal
   * checks.
   */
  private void confirm(List<Long> suspects, Time before) throws FsException {
    Values attrs = engine.read(suspects.stream().map(Key.Inode::new).toList());
    var candidates = new TreeMap<Long, Node>();
    var parents = new HashSet<Long>();
    for (long inode : suspects) {
      Attr attr = attrs.get(new Key.Inode(inode));
      if (attr != null && attr.ctime().compareTo(before) < 0) {
        candidates.put(inode, new Node(inode, attr));
        if (attr.parent() != 0) {
          parents.add(attr.parent());
        } else {
          engine
              .members(new Group.Parents(inode))
              .keySet()
              .forEach(link -> parents.add(link.parent()));
        }
      }
    }
    for (long parent : parents) {
      Scans.forEach(
          engine, new Group.Entries(parent), (_, entry) -> candidates.remove(entry.inode()));
    }
    unnamed.addAll(candidates.values());
  }

  List<Node> inodes() {
    return unnamed;
  }

  /** The lists of those among the owners that have no inode. Empties the set. */
  List<Key.Chunk> chunksOf(IdSet owners) throws FsException {
    owners.removeAll(existing);
    var gone = new HashSet<Long>();
    owners.forEachBatch(
        BATCH,
        batch -> {
          Values attrs = engine.read(batch.stream().map(Key.Inode::new).toList());
          batch.stream()
              .filter(inode -> attrs.get(new Key.Inode(inode)) == null)
              .forEach(gone::add);
        });
    var chunks = new ArrayList<Key.Chunk>();
    if (!gone.isEmpty()) {
      Scans.forEach(engine, new Group.DeletedFiles(), (file, _) -> gone.remove(file.inode()));
      Scans.forEach(
          engine,
          new Group.AllChunks(),
          (chunk, _) -> {
            if (gone.contains(chunk.inode())) {
              chunks.add(chunk);
            }
          });
    }
    return chunks.stream().distinct().toList();
  }
}
