package io.jfscsi.core.control;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Access;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What one caller can reach in one client: inodes below its root, through directories that the
 * caller may search. Requests name inodes by number, so the kernel has checked none of that.
 */
public final class Scope {
  private final Engine engine;
  private final Metadata meta;
  private final Caller caller;
  private final long top;
  private final Set<Long> searchable = new HashSet<>();

  public Scope(Engine engine, Metadata meta, Caller caller) {
    this.engine = engine;
    this.meta = meta;
    this.caller = caller;
    top = meta.rootInode();
  }

  /** An inode by its stored number. One that is out of reach looks like one that does not exist. */
  Node reach(long inode) throws FsException {
    long stored = inode == Inodes.ROOT ? top : inode;
    Attr attr = VirtualFiles.isVirtual(stored) || stored <= 0 ? null : attr(stored);
    if (attr == null || (stored != top && parents(new Node(stored, attr)).isEmpty())) {
      throw new FsException(
          Errno.EACCES, "inode " + inode + " is not in this mount, or you may not reach it");
    }
    return new Node(stored, attr);
  }

  /** The paths from the client's root that lead to a stored inode. */
  public List<String> paths(long inode) throws FsException {
    Attr attr = attr(inode);
    if (attr == null || inode == top) {
      return attr == null ? List.of() : List.of("/");
    }
    List<String> paths = new ArrayList<>();
    for (long parent : parents(new Node(inode, attr))) {
      String prefix = pathOfDirectory(parent);
      names(parent, inode, attr.nlink() == 1 || attr.isDirectory())
          .forEach(name -> paths.add(prefix + "/" + name));
    }
    return paths.stream().sorted().toList();
  }

  private String pathOfDirectory(long directory) throws FsException {
    var path = new StringBuilder();
    var seen = new HashSet<Long>();
    for (long inode = directory; inode != top; ) {
      Attr attr = attr(inode);
      if (attr == null || !seen.add(inode)) {
        throw new FsException(Errno.ESTALE, "a directory above was moved or removed");
      }
      path.insert(0, "/" + names(attr.parent(), inode, true).stream().findFirst().orElse("?"));
      inode = attr.parent();
    }
    return path.toString();
  }

  private List<String> names(long directory, long inode, boolean single) throws FsException {
    if (inode == Inodes.TRASH) {
      return List.of(meta.options().trashName());
    }
    Attr attr = attr(directory);
    if (attr == null || !meta.access().allows(caller, attr, Access.READ)) {
      return List.of("?");
    }
    Set<String> names = new TreeSet<>();
    for (Bytes cursor = Bytes.EMPTY; cursor != null && (!single || names.isEmpty()); ) {
      Page<Key.Edge, Entry> page = engine.scan(new Group.Entries(directory), cursor, 1000);
      page.rows()
          .forEach((edge, entry) -> {
            if (entry.inode() == inode) {
              names.add(edge.name().toString());
            }
          });
      cursor = page.next();
    }
    return List.copyOf(names);
  }

  /** The directories within reach that hold a name of the inode. */
  private List<Long> parents(Node node) throws FsException {
    List<Long> all = List.of(node.attr().parent());
    if (node.attr().parent() == 0) {
      all =
          engine.members(new Group.Parents(node.inode())).entrySet().stream()
              .filter(link -> link.getValue() > 0)
              .map(link -> link.getKey().parent())
              .toList();
    }
    List<Long> reachable = new ArrayList<>();
    for (long parent : all) {
      if (isSearchable(parent)) {
        reachable.add(parent);
      }
    }
    return reachable;
  }

  private boolean isSearchable(long directory) throws FsException {
    var chain = new HashSet<Long>();
    for (long inode = directory; !searchable.contains(inode); ) {
      // The volume's root is its own parent, so a way up that misses the top ends in a repeat.
      Attr attr = chain.add(inode) ? attr(inode) : null;
      if (attr == null || !meta.access().allows(caller, attr, Access.EXECUTE)) {
        return false;
      }
      if (inode == top) {
        break;
      }
      inode = attr.parent();
    }
    searchable.addAll(chain);
    return true;
  }

  private @Nullable Attr attr(long inode) throws FsException {
    return engine.get(new Key.Inode(inode));
  }
}
