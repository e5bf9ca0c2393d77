package io.jfscsi.core.control;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.volume.Volume;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds a tree up: from the directories' stored stats where it may, else from their entries. */
final class Summarizing implements TreeWalk.Visitor<Summarizing.Place> {
  private static final Comparator<Sum> LARGEST_FIRST =
      Comparator.<Sum>comparingLong(sum -> -sum.size).thenComparing(sum -> sum.name);

  private static final int MOST_HELD_BYTES = 32 << 20;
  private static final int BYTES_PER_LINE = 300;

  /** One line of the result. */
  private static final class Sum {
    final long inode;
    final String name;
    final FileType type;
    final @Nullable Sum parent;
    final int pathLength;

    /** The largest finished lines below this one, with the smallest of them at the head. */
    final PriorityQueue<Sum> children = new PriorityQueue<>(1, LARGEST_FIRST.reversed());

    @Nullable Sum omitted;

    /** Directories still to be listed for this line, and unfinished lines right below it. */
    int unfinished;

    /** Roughly what this line and its children take in memory. */
    long heldBytes;

    long length, size, files, dirs;

    Sum(@Nullable Sum parent, long inode, String name, FileType type) {
      this.parent = parent;
      this.inode = inode;
      this.name = name;
      this.type = type;
      pathLength = parent == null ? 0 : parent.pathLength + 1 + name.length();
      heldBytes = (long) BYTES_PER_LINE + (long) Character.BYTES * pathLength;
    }

    void count(Attr attr) {
      Usage usage = Usage.of(attr);
      length += usage.length();
      size += usage.space();
      if (attr.isDirectory()) {
        dirs++;
      } else {
        files++;
      }
    }

    void add(Sum other) {
      length += other.length;
      size += other.size;
      files += other.files;
      dirs += other.dirs;
    }

    void omit(Sum child) {
      if (omitted == null) {
        omitted = new Sum(this, 0, "...", FileType.FILE);
      }
      omitted.add(child);
    }
  }

  /**
   * A directory, the line that it counts towards, and how many levels below it get lines of their
   * own.
   */
  static final class Place {
    private final Sum sum;
    private final int depth;
    private boolean settled;

    private Place(Sum sum, int depth) {
      this.sum = sum;
      sum.unfinished++;
      this.depth = depth;
    }
  }

  private final Volume volume;
  private final Job job;
  private final boolean strict;
  private boolean recursive = true;
  private int mostEntries;
  private long heldBytes;

  Summarizing(Volume volume, Job job, boolean strict) {
    this.volume = volume;
    this.job = job;
    this.strict = strict;
  }

  Replies.Totals totals(Node top, boolean descend) throws FsException {
    recursive = descend;
    Sum sum = walk(top, 0);
    return new Replies.Totals(sum.length, sum.size, sum.files, sum.dirs);
  }

  Replies.Tree tree(Node top, int depth, int entries) throws FsException {
    mostEntries = entries;
    return line(walk(top, depth), "");
  }

  private Sum walk(Node top, int depth) throws FsException {
    var sum = new Sum(null, top.inode(), "", top.attr().type());
    sum.count(top.attr());
    if (top.attr().isDirectory()) {
      new TreeWalk<>(volume, job, this).below(top, new Place(sum, depth));
    }
    return sum;
  }

  @Override
  public boolean settlesFor(Place place, Usage stats) {
    place.settled = !strict && place.depth == 0;
    if (place.settled) {
      place.sum.length += stats.length();
      place.sum.size += stats.space();
      place.sum.files += stats.inodes();
      job.advance(stats.inodes(), stats.space());
    }
    return place.settled;
  }

  @Override
  public @Nullable Place visit(Place place, Bytes name, Node entry) throws FsException {
    Sum sum = place.sum;
    if (place.settled) {
      // The stats counted this subdirectory among the files.
      sum.files--;
      sum.dirs++;
    } else {
      job.advance(1, Usage.of(entry.attr()).space());
      if (place.depth > 0) {
        sum = newLine(sum, name, entry);
      }
      sum.count(entry.attr());
    }
    if (recursive && entry.attr().isDirectory()) {
      return new Place(sum, Math.max(0, place.depth - 1));
    }
    if (place.depth > 0) {
      finish(sum);
    }
    return null;
  }

  @Override
  public void listed(Place place) {
    countDown(place.sum);
  }

  private Sum newLine(Sum parent, Bytes name, Node entry) throws FsException {
    var sum = new Sum(parent, entry.inode(), name.toString(), entry.attr().type());
    parent.unfinished++;
    heldBytes += sum.heldBytes;
    if (heldBytes > MOST_HELD_BYTES) {
      throw new FsException(Errno.E2BIG, "the summary has too many lines");
    }
    job.hold(sum.heldBytes);
    return sum;
  }

  private void countDown(Sum sum) {
    if (--sum.unfinished == 0) {
      finish(sum);
    }
  }

  /** A line too small to be shown is folded at once, so a huge tree takes little memory. */
  private void finish(Sum sum) {
    if (sum.parent instanceof Sum parent) {
      parent.add(sum);
      parent.children.add(sum);
      parent.heldBytes += sum.heldBytes;
      if (parent.children.size() > mostEntries) {
        Sum smallest = parent.children.remove();
        parent.omit(smallest);
        parent.heldBytes -= smallest.heldBytes;
        heldBytes -= smallest.heldBytes;
        job.release(smallest.heldBytes);
      }
      countDown(parent);
    }
  }

  private static Replies.Tree line(Sum sum, String path) {
    List<Replies.Tree> children =
        Stream.concat(sum.children.stream().sorted(LARGEST_FIRST), Stream.ofNullable(sum.omitted))
            .map(child -> line(child, path.isEmpty() ? child.name : path + "/" + child.name))
            .toList();
    return new Replies.Tree(
        sum.inode,
        path,
        sum.type.code(),
        sum.size,
        sum.files,
        sum.dirs,
        children.isEmpty() ? null : children);
  }
}
