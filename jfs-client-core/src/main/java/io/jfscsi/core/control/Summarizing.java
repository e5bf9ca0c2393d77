package io.jfscsi.core.control;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.volume.Volume;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds a tree up: from the directories' stored stats where it may, else from their entries. */
final class Summarizing implements TreeWalk.Visitor<Summarizing.Place> {
  private static final Comparator<Sum> LARGEST_FIRST =
      Comparator.<Sum>comparingLong(sum -> -sum.size).thenComparing(sum -> sum.name);

  /** One line of the result. */
  private static final class Sum {
    final long inode;
    final String name;
    final FileType type;
    final List<Sum> children = new ArrayList<>();
    @Nullable Sum omitted;
    int listedFiles;
    long length, size, files, dirs;

    Sum(long inode, String name, FileType type) {
      this.inode = inode;
      this.name = name;
      this.type = type;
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
        omitted = new Sum(0, "...", FileType.FILE);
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
      this.depth = depth;
    }
  }

  private final Volume volume;
  private final Job job;
  private final boolean strict;
  private boolean recursive = true;
  private int mostEntries;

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
    Sum sum = walk(top, depth);
    rollUp(sum);
    return line(sum, "");
  }

  private Sum walk(Node top, int depth) throws FsException {
    var sum = new Sum(top.inode(), "", top.attr().type());
    sum.count(top.attr());
    if (top.attr().isDirectory()) {
      new TreeWalk<>(volume, job.caller, this).below(top, new Place(sum, depth));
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
  public @Nullable Place visit(Place place, Bytes name, Node entry) {
    Sum sum = place.sum;
    if (place.settled) {
      // The stats counted this subdirectory among the files.
      sum.files--;
      sum.dirs++;
    } else {
      job.advance(1, Usage.of(entry.attr()).space());
      if (place.depth > 0) {
        sum = new Sum(entry.inode(), name.toString(), entry.attr().type());
      }
      sum.count(entry.attr());
      if (place.depth > 0) {
        adopt(place.sum, sum);
      }
    }
    return recursive && entry.attr().isDirectory()
        ? new Place(sum, Math.max(0, place.depth - 1))
        : null;
  }

  /** Files too small to be shown are folded at once, so a huge directory takes little memory. */
  private void adopt(Sum parent, Sum child) {
    parent.children.add(child);
    if (child.type != FileType.DIRECTORY && ++parent.listedFiles > 2 * mostEntries + 64) {
      List<Sum> small =
          parent.children.stream()
              .filter(sum -> sum.type != FileType.DIRECTORY)
              .sorted(LARGEST_FIRST)
              .skip(mostEntries)
              .toList();
      small.forEach(parent::omit);
      parent.children.removeAll(new HashSet<>(small));
      parent.listedFiles = mostEntries;
    }
  }

  private void rollUp(Sum sum) {
    sum.children.forEach(this::rollUp);
    sum.children.sort(LARGEST_FIRST);
    while (sum.children.size() > mostEntries) {
      sum.omit(sum.children.removeLast());
    }
    if (sum.omitted != null) {
      sum.children.add(sum.omitted);
    }
    sum.children.forEach(sum::add);
  }

  private static Replies.Tree line(Sum sum, String path) {
    List<Replies.Tree> children =
        sum.children.stream()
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
