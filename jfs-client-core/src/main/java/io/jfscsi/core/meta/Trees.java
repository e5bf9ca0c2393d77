package io.jfscsi.core.meta;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Usage;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Paths and whole trees. Progress is told how many more entries are done, and may throw to stop the
 * work.
 */
public final class Trees {
  private final Context context;
  private final Namespace namespace;
  private final Pruning pruning;
  private final Cloning cloning;
  private final Census census;
  private final Lookups lookups;

  Trees(
      Context context,
      Namespace namespace,
      Pruning pruning,
      Cloning cloning,
      Census census,
      Lookups lookups) {
    this.context = context;
    this.namespace = namespace;
    this.pruning = pruning;
    this.cloning = cloning;
    this.census = census;
    this.lookups = lookups;
  }

  /** What a path from the root leads to, or null. No symlink is followed, and ".." is refused. */
  public @Nullable Node find(Caller caller, String path) throws FsException {
    Node node = root();
    for (Bytes name : split(path)) {
      requireDirectory(node, path);
      Seen seen = namespace.find(caller, node.inode(), name);
      if (seen == null) {
        return null;
      }
      node = seen.node();
    }
    return node;
  }

  /** As {@link #find}, but a missing path is ENOENT. */
  public Node resolve(Caller caller, String path) throws FsException {
    Node node = find(caller, path);
    if (node == null) {
      throw Names.missing(Bytes.of(path));
    }
    return node;
  }

  /** The directory at a path, made with any missing parents. */
  public Node mkdirs(Caller caller, String path, int mode) throws FsException {
    Node node = root();
    for (Bytes name : split(path)) {
      Seen seen = namespace.find(caller, node.inode(), name);
      try {
        node =
            seen != null
                ? seen.node()
                : namespace.create(caller.on(null), node.inode(), name, NewNode.directory(mode, 0));
      } catch (FsException e) {
        if (e.errno() != Errno.EEXIST) {
          throw e;
        }
        node = namespace.lookup(caller, node.inode(), name).node();
      }
      requireDirectory(node, path);
    }
    return node;
  }

  private Node root() throws FsException {
    return context.root().out(context.recent(context.root().in(Inodes.ROOT))).node();
  }

  private static List<Bytes> split(String path) throws FsException {
    List<Bytes> names =
        Arrays.stream(path.split("/", -1))
            .filter(name -> !name.isEmpty() && !name.equals("."))
            .map(Bytes::of)
            .toList();
    if (names.contains(Names.DOT_DOT)) {
      throw new FsException(Errno.EINVAL, "the path '" + path + "' must not contain '..'");
    }
    return names;
  }

  private static void requireDirectory(Node node, String path) throws FsException {
    if (!node.attr().isDirectory()) {
      throw new FsException(Errno.ENOTDIR, "a part of '" + path + "' is not a directory");
    }
  }

  /** Removes a name and all below it. Safe to repeat after an interruption. */
  public void remove(
      Caller caller, long parent, Bytes name, boolean skipTrash, LongConsumer progress)
      throws FsException {
    pruning.remove(caller, new Key.Edge(context.root().in(parent), name), skipTrash, progress);
  }

  /**
   * Copies a file or tree by reference. The name appears only when all of it is there. With {@code
   * preserve} the copies keep owners, modes and times. Hard links become separate files.
   */
  public Node copy(
      Caller caller,
      long source,
      long parent,
      Bytes name,
      boolean preserve,
      int umask,
      LongConsumer progress)
      throws FsException {
    var target = new Key.Edge(context.root().in(parent), name);
    var order = new Cloning.Order(caller, preserve, umask, progress);
    return lookups.adding(
        caller, target, () -> cloning.copy(order, context.root().in(source), target));
  }

  /** Removes a clone that was left unfinished: one of {@link Group.DetachedNodes}. */
  public void discardClone(long inode, LongConsumer progress) throws FsException {
    pruning.discard(inode, progress);
  }

  /** The usage of all that is below a directory, counted from its entries. */
  public Usage usageBelow(long directory) throws FsException {
    return census.below(context.root().in(directory));
  }

  /** Stores a directory's stats anew. False if it changed meanwhile. */
  public boolean recount(long directory) throws FsException {
    return census.recount(context.root().in(directory));
  }
}
