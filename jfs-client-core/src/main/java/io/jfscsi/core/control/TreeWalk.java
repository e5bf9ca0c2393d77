package io.jfscsi.core.control;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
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
  private static final int ENTRIES_PER_READ = 1000;

  /** Once so many directories wait, the walk reads few entries at a time, and so adds few. */
  private static final int CROWDED = 10_000;

  private static final int ENTRIES_WHEN_CROWDED = 50;
  private static final int BYTES_PER_WAITING = 64;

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
  private record Directory<T>(long inode, T token, boolean settled, @Nullable Bytes cursor) {}

  private final Volume volume;
  private final Job job;
  private final Visitor<T> visitor;
  private final Deque<Directory<T>> pending = new ArrayDeque<>();

  /** The subdirectories that the current batch has come across. */
  private final List<Directory<T>> found = new ArrayList<>();

  private int step = ENTRIES_PER_READ;

  TreeWalk(Volume volume, Job job, Visitor<T> visitor) {
    this.volume = volume;
    this.job = job;
    this.visitor = visitor;
  }

  /**
   * Visits an inode and everything below it, a hard link once for each name. Without {@code
   * recursive}, only the inode and its own entries.
   */
  public static void forEach(
      Volume volume, Caller caller, Node top, boolean recursive, NodeVisitor visitor)
      throws FsException {
    forEach(
        volume,
        new Job(caller, new Room(Runtime.getRuntime().maxMemory())),
        top,
        recursive,
        visitor);
  }

  static void forEach(Volume volume, Job job, Node top, boolean recursive, NodeVisitor visitor)
      throws FsException {
    visitor.visit(top);
    if (top.attr().isDirectory()) {
      new TreeWalk<Boolean>(
              volume,
              job,
              (_, _, entry) -> {
                visitor.visit(entry);
                return recursive ? Boolean.TRUE : null;
              })
          .below(top, true);
    }
  }

  void below(Node top, T token) throws FsException {
    pending.push(new Directory<>(top.inode(), token, false, null));
    int mostWaiting = 0;
    while (!pending.isEmpty()) {
      step = pending.size() < CROWDED ? ENTRIES_PER_READ : ENTRIES_WHEN_CROWDED;
      List<Directory<T>> batch = new ArrayList<>();
      while (!pending.isEmpty() && batch.size() < DIRECTORIES_PER_READ) {
        batch.add(pending.pop());
      }
      // What was found goes first, so the stack grows with the tree's depth and not its width.
      visitBatch(batch).reversed().forEach(pending::push);
      found.reversed().forEach(pending::push);
      found.clear();
      if (pending.size() > mostWaiting) {
        job.hold((long) BYTES_PER_WAITING * (pending.size() - mostWaiting));
        mostWaiting = pending.size();
      }
    }
    job.release((long) BYTES_PER_WAITING * mostWaiting);
  }

  /** Returns what it put off because enough subdirectories were found. */
  private List<Directory<T>> visitBatch(List<Directory<T>> batch) throws FsException {
    boolean kept = volume.meta().session().setting().dirStats();
    List<Query<?>> queries = new ArrayList<>();
    for (Directory<T> directory : batch) {
      queries.add(new Key.Inode(directory.inode));
      if (kept) {
        queries.add(new Key.DirStat(directory.inode));
      }
    }
    Values stored = volume.engine().readUnwatched(queries);
    List<Directory<T>> small = new ArrayList<>();
    List<Directory<T>> putOff = new ArrayList<>();
    long smallEntries = 0;
    for (Directory<T> next : batch) {
      if (found.size() >= step) {
        putOff.add(next);
        continue;
      }
      if (next.cursor != null) {
        visitPages(next, next.cursor, putOff);
        continue;
      }
      Attr attr = stored.get(new Key.Inode(next.inode));
      if (attr == null) {
        visitor.listed(next.token);
        continue;
      }
      volume.meta().access().require(job.caller, attr, Access.READ | Access.EXECUTE);
      Usage usage = Inodes.isTrash(next.inode) ? null : stored.get(new Key.DirStat(next.inode));
      if (usage != null && (usage.inodes() | usage.space() | usage.length()) < 0) {
        usage = null;
      }
      var directory =
          new Directory<>(
              next.inode, next.token, usage != null && visitor.settlesFor(next.token, usage), null);
      if (directory.settled && attr.nlink() == 2) {
        visitor.listed(directory.token);
        continue;
      }
      if (usage == null || usage.inodes() > step) {
        visitPages(directory, Bytes.EMPTY, putOff);
        continue;
      }
      small.add(directory);
      smallEntries += usage.inodes();
      if (smallEntries >= step) {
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
      if (found.size() >= step) {
        putOff.add(new Directory<>(directory.inode, directory.token, directory.settled, cursor));
        return;
      }
      var page = volume.engine().scan(new Group.Entries(directory.inode), cursor, step);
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
                      .map(directory -> new Group.Entries(directory.inode))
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
      for (Entry entry : listings.apply(directory.inode).values()) {
        if (isWanted(directory, entry)) {
          wanted.add(new Key.Inode(entry.inode()));
        }
      }
    }
    Values attrs = wanted.isEmpty() ? new Values() : volume.engine().readUnwatched(wanted);
    for (Directory<T> directory : directories) {
      for (Map.Entry<Key.Edge, Entry> row : listings.apply(directory.inode).entrySet()) {
        Attr attr =
            isWanted(directory, row.getValue())
                ? attrs.get(new Key.Inode(row.getValue().inode()))
                : null;
        if (attr != null) {
          var node = new Node(row.getValue().inode(), attr);
          T token = visitor.visit(directory.token, row.getKey().name(), node);
          if (token != null && attr.isDirectory()) {
            found.add(new Directory<>(node.inode(), token, false, null));
          }
        }
      }
    }
  }

  private static boolean isWanted(Directory<?> directory, Entry entry) {
    return !directory.settled || entry.type() == FileType.DIRECTORY;
  }
}
