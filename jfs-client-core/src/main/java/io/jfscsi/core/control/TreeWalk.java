package io.jfscsi.core.control;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.volume.Volume;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Visits a tree by stored inode numbers, many small directories to a round trip. It goes past the
 * client's caches, which a whole tree would only flush. {@code T} stands for a directory.
 */
public final class TreeWalk<T> {
  private static final int DIRECTORIES_PER_READ = 250;
  private static final int ENTRIES_PER_READ = 2000;
  private static final int MOST_PENDING = 100_000;

  interface Visitor<T> {
    /** If a directory's stored stats are enough, only its subdirectories are visited. */
    default boolean settlesFor(T directory, Usage stats) {
      return false;
    }

    /** To go down into an entry, returns what stands for it. */
    @Nullable T visit(T directory, Bytes name, Node entry) throws FsException;

    /** Follows the last of a directory's own entries. Its subdirectories may still be waiting. */
    default void listed(T directory) {}
  }

  public interface NodeVisitor {
    void visit(Node node) throws FsException;
  }

  /** {@code cursor} is where a listing that has begun goes on. */
  private record Directory<T>(Node node, T token, boolean settled, @Nullable Bytes cursor) {}

  private final Volume volume;
  private final Caller caller;
  private final Visitor<T> visitor;
  private final Deque<Directory<T>> pending = new ArrayDeque<>();

  /** The subdirectories that the current batch has come across. */
  private final List<Directory<T>> found = new ArrayList<>();

  TreeWalk(Volume volume, Caller caller, Visitor<T> visitor) {
    this.volume = volume;
    this.caller = caller;
    this.visitor = visitor;
  }

  /** Visits an inode and everything below it, a hard link once for each name. */
  public static void forEach(Volume volume, Caller caller, Node top, NodeVisitor visitor)
      throws FsException {
    forEach(volume, caller, top, true, visitor);
  }

  /** Without {@code recursive}, only an inode and its own entries. */
  public static void forEach(
      Volume volume, Caller caller, Node top, boolean recursive, NodeVisitor visitor)
      throws FsException {
    visitor.visit(top);
    if (top.attr().isDirectory()) {
      new TreeWalk<Node>(
              volume,
              caller,
              (_, _, entry) -> {
                visitor.visit(entry);
                return recursive ? entry : null;
              })
          .below(top, top);
    }
  }

  void below(Node top, T token) throws FsException {
    pending.push(new Directory<>(top, token, false, null));
    while (!pending.isEmpty()) {
      List<Directory<T>> batch = new ArrayList<>();
      while (!pending.isEmpty() && batch.size() < DIRECTORIES_PER_READ) {
        batch.add(pending.pop());
      }
      // What was found goes first, so the stack grows with the tree's depth and not its width.
      visitBatch(batch).reversed().forEach(pending::push);
      found.reversed().forEach(pending::push);
      found.clear();
      if (pending.size() > MOST_PENDING) {
        throw new FsException(Errno.E2BIG, "the tree is too deep and wide to walk at once");
      }
    }
  }

  /** Returns what it put off because enough subdirectories were found. */
  private List<Directory<T>> visitBatch(List<Directory<T>> batch) throws FsException {
    boolean kept = volume.meta().session().setting().dirStats();
    Values stats =
        kept
            ? volume
                .engine()
                .read(
                    batch.stream()
                        .map(directory -> new Key.DirStat(directory.node.inode()))
                        .toList())
            : new Values();
    List<Directory<T>> small = new ArrayList<>();
    List<Directory<T>> putOff = new ArrayList<>();
    long smallEntries = 0;
    for (Directory<T> next : batch) {
      if (found.size() >= ENTRIES_PER_READ) {
        putOff.add(next);
        continue;
      }
      if (next.cursor != null) {
        visitPages(next, next.cursor, putOff);
        continue;
      }
      Node node = next.node;
      volume.meta().access().require(caller, node.attr(), Access.READ | Access.EXECUTE);
      Usage usage = Inodes.isTrash(node.inode()) ? null : stats.get(new Key.DirStat(node.inode()));
      if (usage != null && (usage.inodes() | usage.space() | usage.length()) < 0) {
        usage = null;
      }
      var directory =
          new Directory<>(
              node, next.token, usage != null && visitor.settlesFor(next.token, usage), null);
      if (directory.settled && node.attr().nlink() == 2) {
        visitor.listed(directory.token);
        continue;
      }
      if (usage == null || usage.inodes() > ENTRIES_PER_READ) {
        visitPages(directory, Bytes.EMPTY, putOff);
        continue;
      }
      small.add(directory);
      smallEntries += usage.inodes();
      if (smallEntries >= ENTRIES_PER_READ) {
        visitSmall(small);
        small.clear();
        smallEntries = 0;
      }
    }
    visitSmall(small);
    return putOff;
  }

  private void visitPages(Directory<T> directory, Bytes from, List<Directory<T>> putOff)
      throws FsException {
    for (Bytes cursor = from; cursor != null; ) {
      if (found.size() >= ENTRIES_PER_READ) {
        putOff.add(new Directory<>(directory.node, directory.token, directory.settled, cursor));
        return;
      }
      var page =
          volume
              .engine()
              .scan(new Group.Entries(directory.node.inode()), cursor, ENTRIES_PER_READ / 2);
      visitEntries(List.of(directory), _ -> page.rows());
      cursor = page.next();
    }
    visitor.listed(directory.token);
  }

  private void visitSmall(List<Directory<T>> directories) throws FsException {
    if (!directories.isEmpty()) {
      Values listings =
          volume
              .engine()
              .read(
                  directories.stream()
                      .map(directory -> new Group.Entries(directory.node.inode()))
                      .toList());
      visitEntries(directories, inode -> listings.members(new Group.Entries(inode)));
      directories.forEach(directory -> visitor.listed(directory.token));
    }
  }

  private void visitEntries(
      List<Directory<T>> directories, LongFunction<Map<Key.Edge, Entry>> listings)
      throws FsException {
    List<Key.Inode> wanted = new ArrayList<>();
    for (Directory<T> directory : directories) {
      for (Entry entry : listings.apply(directory.node.inode()).values()) {
        if (isWanted(directory, entry)) {
          wanted.add(new Key.Inode(entry.inode()));
        }
      }
    }
    Values attrs = wanted.isEmpty() ? new Values() : volume.engine().read(wanted);
    for (Directory<T> directory : directories) {
      for (Map.Entry<Key.Edge, Entry> row : listings.apply(directory.node.inode()).entrySet()) {
        Attr attr =
            isWanted(directory, row.getValue())
                ? attrs.get(new Key.Inode(row.getValue().inode()))
                : null;
        if (attr != null) {
          var node = new Node(row.getValue().inode(), attr);
          T token = visitor.visit(directory.token, row.getKey().name(), node);
          if (token != null && attr.isDirectory()) {
            found.add(new Directory<>(node, token, false, null));
          }
        }
      }
    }
  }

  private static boolean isWanted(Directory<?> directory, Entry entry) {
    return !directory.settled || entry.type() == FileType.DIRECTORY;
  }
}
