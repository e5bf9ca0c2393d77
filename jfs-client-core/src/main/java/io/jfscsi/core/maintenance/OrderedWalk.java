package io.jfscsi.core.maintenance;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.threads.Background;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Visits a tree depth first, while other threads read the pages that come next. It keeps its own
 * stack, as trees can be deeper than the JVM's, and holds at most two pages for each level.
 */
final class OrderedWalk implements AutoCloseable {
  /** How many of a directory's subdirectories are read ahead, and how many in all. */
  private static final int AHEAD_PER_LEVEL = 8;

  private static final int AHEAD_IN_ALL = 32;

  /** Called on the walking thread. */
  interface Visitor {
    /** Tells whether to go into the node, which must then be a directory. */
    boolean enter(TreeNode node) throws FsException;

    /** Follows the entries of a directory that was entered. */
    void leave(TreeNode directory) throws FsException;
  }

  private static final class Level {
    final TreeNode directory;
    final Deque<TreeNode> nodes = new ArrayDeque<>();
    final Deque<TreeNode> unreadSubdirectories = new ArrayDeque<>();
    final Deque<Background.Task<TreeReader.Batch>> firstPages = new ArrayDeque<>();
    Background.@Nullable Task<TreeReader.Batch> nextPage;

    Level(TreeNode directory, Background.Task<TreeReader.Batch> firstPage) {
      this.directory = directory;
      nextPage = firstPage;
    }
  }

  private final TreeReader reader;
  private final Background background;
  private int ahead;

  OrderedWalk(Engine engine, int threads, boolean withXattrs) {
    reader = new TreeReader(engine, withXattrs);
    background = new Background(threads);
  }

  void walk(Bytes name, Entry entry, Visitor visitor) throws FsException {
    TreeNode top = reader.top(name, entry);
    var levels = new ArrayDeque<Level>();
    if (visitor.enter(top)) {
      levels.push(new Level(top, read(top, Bytes.EMPTY)));
    }
    while (!levels.isEmpty()) {
      Level level = levels.getFirst();
      TreeNode node = level.nodes.poll();
      if (node != null) {
        var firstPage = node.isDirectory() ? takeFirstPage(level) : null;
        if (visitor.enter(node)) {
          levels.push(new Level(node, Objects.requireNonNull(firstPage)));
        }
      } else if (level.nextPage != null) {
        TreeReader.Batch batch = level.nextPage.join();
        level.nextPage = batch.next() == null ? null : read(level.directory, batch.next());
        level.nodes.addAll(batch.nodes());
        batch.nodes().stream()
            .filter(TreeNode::isDirectory)
            .forEach(level.unreadSubdirectories::add);
        readAhead(level);
      } else {
        visitor.leave(levels.pop().directory);
      }
    }
  }

  private Background.Task<TreeReader.Batch> takeFirstPage(Level level) {
    if (level.firstPages.isEmpty()) {
      return read(level.unreadSubdirectories.pop(), Bytes.EMPTY);
    }
    var page = level.firstPages.pop();
    ahead--;
    readAhead(level);
    return page;
  }

  private void readAhead(Level level) {
    while (!level.unreadSubdirectories.isEmpty()
        && level.firstPages.size() < AHEAD_PER_LEVEL
        && ahead < AHEAD_IN_ALL) {
      level.firstPages.add(read(level.unreadSubdirectories.pop(), Bytes.EMPTY));
      ahead++;
    }
  }

  private Background.Task<TreeReader.Batch> read(TreeNode directory, Bytes cursor) {
    return background.start(() -> reader.page(directory.inode(), cursor));
  }

  @Override
  public void close() {
    background.close();
  }
}
