package io.jfscsi.core.maintenance;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.threads.Background;
import io.jfscsi.core.threads.Workers;
import io.jfscsi.core.volume.Volume;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Checks that a tree's records agree with each other and that its files' blocks are stored. */
public final class Fsck {
  /**
   * @param path what to check; null for the whole volume with its trash
   * @param recountAll whether to compare and store every directory's stats, not only missing ones
   * @param repairMode the mode of a directory whose attributes are made anew
   */
  public record Options(
      @Nullable String path,
      boolean recursive,
      boolean repair,
      boolean recountAll,
      int repairMode) {
    public static final Options DEFAULTS = new Options(null, true, false, false, 0755);
  }

  public record Problem(String path, long inode, String what, boolean repaired) {}

  /**
   * @param damaged problems that remain
   */
  public record Result(long directories, long files, long blocks, long damaged, long repaired) {}

  private static final int THREADS = 8;

  /** A directory whose entries are being counted. */
  private static final class Level {
    final Bytes name;
    int subdirectories;

    Level(Bytes name) {
      this.name = name;
    }
  }

  private final Engine engine;
  private final Options options;
  private final Consumer<Problem> problems;
  private final LongConsumer progress;
  private final FsckBlocks blocks;
  private final FsckDirectories repairs;
  private final Deque<Level> levels = new ArrayDeque<>();
  private final Deque<Long> ancestors = new ArrayDeque<>();
  private final IdSet entered = new IdSet();
  private long directories;
  private long files;
  private long damaged;
  private long repaired;

  private Fsck(
      Volume volume,
      Options options,
      Workers workers,
      Consumer<Problem> problems,
      LongConsumer progress) {
    this.engine = volume.engine();
    this.options = options;
    this.problems = problems;
    this.progress = progress;
    blocks = new FsckBlocks(volume, workers, this::report);
    repairs = new FsckDirectories(volume, options, this::report);
  }

  /** Problems are handed over as they are found. Progress counts objects and entries. */
  public static Result run(
      Volume volume, Options options, Consumer<Problem> problems, LongConsumer progress)
      throws FsException {
    var witness = ScanWitness.before(volume.engine());
    try (var workers = new Workers(THREADS);
        var walk = new OrderedWalk(volume.engine(), THREADS / 2, false);
        var listing = new Background(1)) {
      var fsck = new Fsck(volume, options, workers, problems, progress);
      Result result;
      try {
        result = fsck.check(walk, listing);
      } finally {
        fsck.blocks.stopListing();
      }
      witness.confirm();
      return result;
    }
  }

  private Result check(OrderedWalk walk, Background listing) throws FsException {
    var visitor =
        new OrderedWalk.Visitor() {
          @Override
          public boolean enter(TreeNode node) throws FsException {
            return visit(node);
          }

          @Override
          public void leave(TreeNode directory) throws FsException {
            finish(directory);
          }
        };
    ancestors.push(Inodes.ROOT);
    if (options.path() == null) {
      blocks.startListing(listing, progress);
      walkVolume(walk, visitor);
      if (blocks.finishListing()) {
        nameUnlisted(walk);
      }
    } else {
      walkPath(walk, options.path(), visitor);
    }
    blocks.flush();
    repairs.flush();
    return new Result(directories, files, blocks.checked(), damaged, repaired);
  }

  private void walkVolume(OrderedWalk walk, OrderedWalk.Visitor visitor) throws FsException {
    walk.walk(Bytes.EMPTY, new Entry(FileType.DIRECTORY, Inodes.ROOT), visitor);
    if (engine.get(new Key.Inode(Inodes.TRASH)) != null) {
      walk.walk(Bytes.of("/.trash"), new Entry(FileType.DIRECTORY, Inodes.TRASH), visitor);
    }
  }

  /** Walks again for the files of the blocks that the listing lacks: no paths were kept. */
  private void nameUnlisted(OrderedWalk walk) throws FsException {
    var again = new IdSet();
    walkVolume(
        walk,
        new OrderedWalk.Visitor() {
          @Override
          public boolean enter(TreeNode node) throws FsException {
            progress.accept(1);
            if (node.isDirectory() && again.add(node.inode())) {
              levels.push(new Level(node.name()));
              return true;
            }
            if (node.attr() instanceof Attr attr && attr.isFile()) {
              blocks.check(node, attr, () -> pathOf(node));
            }
            return false;
          }

          @Override
          public void leave(TreeNode directory) {
            levels.pop();
          }
        });
  }

  /** Follows the names alone, because the attributes on the way may be what is lost. */
  private void walkPath(OrderedWalk walk, String path, OrderedWalk.Visitor visitor)
      throws FsException {
    var entry = new Entry(FileType.DIRECTORY, Inodes.ROOT);
    var clean = new StringBuilder();
    for (String name : path.split("/", -1)) {
      if (!name.isEmpty() && !name.equals(".")) {
        ancestors.push(entry.inode());
        entry =
            clean.isEmpty() && name.equals(".trash")
                ? new Entry(FileType.DIRECTORY, Inodes.TRASH)
                : engine.get(new Key.Edge(entry.inode(), Bytes.of(name)));
        clean.append('/').append(name);
        if (entry == null) {
          throw new FsException(Errno.ENOENT, "the volume has no '" + clean + "'");
        }
      }
    }
    walk.walk(Bytes.of(clean.toString()), entry, visitor);
  }

  private boolean visit(TreeNode node) throws FsException {
    progress.accept(1);
    Level parent = levels.peek();
    if (parent != null) {
      parent.subdirectories += node.isDirectory() ? 1 : 0;
      if (options.path() != null && !options.recursive()) {
        return false;
      }
    }
    Attr attr = node.attr();
    if (attr != null && attr.type() != node.entry().type()) {
      report(
          new Problem(
              pathOf(node), node.inode(), "its name and its inode disagree on the type", false));
    } else if (node.isDirectory()) {
      // A directory that moves during the walk can be met twice.
      if (entered.add(node.inode())) {
        directories++;
        levels.push(new Level(node.name()));
        ancestors.push(node.inode());
        return true;
      }
    } else {
      files++;
      if (attr == null) {
        report(new Problem(pathOf(node), node.inode(), "its inode is lost", false));
      } else if (attr.type() == FileType.SYMLINK && node.target() == null) {
        report(new Problem(pathOf(node), node.inode(), "its target is lost", false));
      } else if (attr.isFile()) {
        blocks.check(node, attr, () -> pathOf(node));
      }
    }
    return false;
  }

  private void finish(TreeNode directory) throws FsException {
    Level level = levels.pop();
    ancestors.pop();
    repairs.check(
        new FsckDirectories.Directory(
            pathOf(directory),
            directory.inode(),
            ancestors.getFirst(),
            directory.attr(),
            level.subdirectories));
  }

  private String pathOf(TreeNode node) {
    var path = new StringBuilder();
    levels.reversed().forEach(level -> path.append(level.name).append('/'));
    return path.append(node.name()).isEmpty() ? "/" : path.toString();
  }

  private void report(Problem problem) {
    if (problem.repaired()) {
      repaired++;
    } else {
      damaged++;
    }
    problems.accept(problem);
  }
}
