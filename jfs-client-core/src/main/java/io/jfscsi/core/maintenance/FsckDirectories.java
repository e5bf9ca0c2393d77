package io.jfscsi.core.maintenance;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.volume.Volume;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Checks and repairs directories' attributes, link counts and stats. */
final class FsckDirectories {
  private static final int BATCH = 500;

  /** A directory as the walk saw it. */
  record Directory(String path, long inode, long parent, @Nullable Attr attr, int subdirectories) {}

  private final Volume volume;
  private final Engine engine;
  private final Fsck.Options options;
  private final Consumer<Fsck.Problem> problems;
  private final List<Directory> statsToCheck = new ArrayList<>();

  FsckDirectories(Volume volume, Fsck.Options options, Consumer<Fsck.Problem> problems) {
    this.volume = volume;
    this.engine = volume.engine();
    this.options = options;
    this.problems = problems;
  }

  void check(Directory directory) throws FsException {
    if (directory.attr() == null
        || directory.attr().nlink() != links(directory, directory.subdirectories())) {
      recheck(directory);
    }
    if (volume.setting().dirStats() && !Inodes.isTrash(directory.inode())) {
      statsToCheck.add(directory);
    }
    if (statsToCheck.size() >= BATCH) {
      flush();
    }
  }

  private static int links(Directory directory, int subdirectories) {
    return 2 + (Inodes.isTrash(directory.inode()) ? 0 : subdirectories);
  }

  /**
   * The walk's count is off if the directory changed under it. Only a count between two equal attrs
   * is evidence.
   */
  private void recheck(Directory directory) throws FsException {
    var key = new Key.Inode(directory.inode());
    Attr attr = engine.get(key);
    var subdirectories = new HashSet<Long>();
    Scans.forEach(
        engine,
        new Group.Entries(directory.inode()),
        (_, entry) -> {
          if (entry.type() == FileType.DIRECTORY) {
            subdirectories.add(entry.inode());
          }
        });
    int links = links(directory, subdirectories.size());
    boolean removedMeanwhile = attr == null && directory.attr() != null;
    if (removedMeanwhile
        || (attr != null && attr.nlink() == links)
        || !Objects.equals(attr, engine.get(key))) {
      return;
    }
    Attr sound =
        (attr != null
                ? attr
                : Attr.of(FileType.DIRECTORY, options.repairMode(), directory.parent(), Time.now()))
            .edit()
            .nlink(links)
            .build();
    boolean repaired =
        options.repair() && volume.meta().cleanup().repairDirectory(directory.inode(), attr, sound);
    report(
        directory,
        attr == null ? "its inode is lost" : "its link count is " + attr.nlink() + ", not " + links,
        repaired);
  }

  void flush() throws FsException {
    Values stored =
        engine.read(
            statsToCheck.stream().map(directory -> new Key.DirStat(directory.inode())).toList());
    for (Directory directory : statsToCheck) {
      var key = new Key.DirStat(directory.inode());
      Usage stats = stored.get(key);
      boolean negative = stats != null && (stats.length() | stats.space() | stats.inodes()) < 0;
      // Missing stats are no damage: a new root and a restored directory have none until they are
      // next needed.
      boolean recounted =
          (options.recountAll() || (options.repair() && (stats == null || negative)))
              && volume.meta().trees().recount(directory.inode());
      if (negative) {
        report(directory, "its stats are negative", recounted);
      } else if (recounted
          && stats != null
          && engine.get(key) instanceof Usage counted
          && !counted.equals(stats)) {
        report(directory, "its stats had drifted", true);
      }
    }
    statsToCheck.clear();
  }

  private void report(Directory directory, String what, boolean repaired) {
    problems.accept(new Fsck.Problem(directory.path(), directory.inode(), what, repaired));
  }
}
