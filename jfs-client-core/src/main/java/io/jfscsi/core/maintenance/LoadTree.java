package io.jfscsi.core.maintenance;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.Chunks;
import io.jfscsi.core.meta.Names;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrBuilder;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Usage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the nodes of a dump into records. It keeps its own stack, as trees can be deeper than the
 * JVM's.
 */
final class LoadTree {
  private static final Logger LOG = LoggerFactory.getLogger(LoadTree.class);

  /** Names of a directory that are remembered to find duplicates. */
  private static final int MAX_NAMES = 50_000;

  private static final int LINKS_PER_READ = 1000;

  /** A node whose closing brace is still to come. */
  private static final class Open {
    final Bytes name;
    final long parent;
    final Map<Bytes, Long> names = new HashMap<>();
    @Nullable Node node;

    /** Whether the inode has been stored under another name. */
    boolean repeated;

    boolean inEntries;
    int subdirectories;
    int accessAcl;
    int defaultAcl;
    Bytes target = Bytes.EMPTY;
    Usage direct = Usage.NONE;
    Usage below = Usage.NONE;

    Open(Bytes name, long parent) {
      this.name = name;
      this.parent = parent;
    }

    Node node() {
      if (node == null) {
        throw new IllegalArgumentException("'attr' must be a node's first member");
      }
      return node;
    }
  }

  private final Engine engine;
  private final DumpInput input;
  private final LoadTarget target;
  private final LongPredicate hasQuota;
  private final LongConsumer progress;
  private final Deque<Open> stack = new ArrayDeque<>();
  private final LoadTally tally = new LoadTally();
  private final IdSet inodes = new IdSet();
  private final IdSet directories = new IdSet();
  private final IdSet linked = new IdSet();
  private final Map<Acl, Integer> rules = new HashMap<>();
  private final Map<Long, Usage> quotaUsage = new HashMap<>();
  private long dumpedRoot = Inodes.ROOT;

  LoadTree(
      Engine engine,
      DumpInput input,
      LoadTarget target,
      LongPredicate hasQuota,
      LongConsumer progress) {
    this.engine = engine;
    this.input = input;
    this.target = target;
    this.hasQuota = hasQuota;
    this.progress = progress;
  }

  LoadTally tally() {
    return tally;
  }

  boolean has(long directory) {
    return directories.contains(directory);
  }

  boolean isWhole() {
    return dumpedRoot == Inodes.ROOT;
  }

  long loadedAs(long dumped) {
    return dumped == dumpedRoot ? Inodes.ROOT : dumped;
  }

  /** The end of the path that is being read, for a message. */
  String place() {
    List<String> names = stack.stream().limit(8).map(open -> DumpText.escape(open.name)).toList();
    return stack.size() < 2 ? "" : ", in " + String.join("/", names.reversed());
  }

  /** Reads the root or the trash, with all below it. */
  void read(long top) throws IOException, FsException {
    push(new Open(Bytes.of(top == Inodes.ROOT ? "" : ".trash"), Inodes.ROOT));
    while (!stack.isEmpty()) {
      Open open = stack.getFirst();
      if (!input.json.hasNext()) {
        input.json.endObject();
        if (open.inEntries) {
          open.inEntries = false;
        } else {
          close(open);
        }
      } else if (open.inEntries) {
        push(new Open(validName(input.json.nextName()), open.node().inode()));
      } else {
        String member = input.json.nextName();
        if (member.equals("attr")) {
          identify(open, top);
        } else if (open.repeated) {
          input.json.skipValue();
        } else if (!input.skipNull()) {
          readMember(open, member);
        }
      }
    }
  }

  private void push(Open open) throws IOException {
    stack.push(open);
    input.json.beginObject();
  }

  private static Bytes validName(String text) {
    Bytes name = DumpText.unescape(text);
    try {
      Names.requireValid(name);
    } catch (FsException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    return name;
  }

  private void identify(Open open, long top) throws IOException {
    DumpInput.require(open.node == null, "a node has two 'attr'");
    Node node = input.attr(open.parent);
    boolean directory = node.attr().isDirectory();
    if (stack.size() > 1) {
      DumpInput.require(
          open.parent == Inodes.TRASH
              ? directory
                  && node.inode() > Inodes.TRASH
                  && node.inode() - Inodes.TRASH < Integer.MAX_VALUE
              : node.inode() > Inodes.ROOT && node.inode() < Inodes.RESERVED,
          "this inode number is not allowed here");
    } else if (top == Inodes.TRASH) {
      DumpInput.require(
          directory && node.inode() == top,
          "the trash must be directory " + top + "; some JSON tools round numbers this large");
    } else {
      DumpInput.require(directory, "the root is not a directory");
      dumpedRoot = node.inode();
      node = new Node(top, node.attr());
    }
    open.node = node;
    open.repeated = !inodes.add(node.inode());
    if (open.repeated) {
      DumpInput.require(
          directory == directories.contains(node.inode()),
          "one inode is both a directory and a file");
    } else if (directory) {
      directories.add(node.inode());
    }
  }

  private void readMember(Open open, String member) throws IOException, FsException {
    switch (member) {
      case "symlink" -> open.target = DumpText.unescape(input.json.nextString());
      case "posix_acl_access" -> open.accessAcl = ruleId(input.acl());
      case "posix_acl_default" -> open.defaultAcl = ruleId(input.acl());
      case "xattrs" ->
          input.array(() -> {
            Map.Entry<Bytes, Bytes> xattr = input.xattr();
            target.put(new Key.Xattr(open.node().inode(), xattr.getKey()), xattr.getValue());
          });
      case "chunks" -> readChunks(open.node());
      case "entries" -> {
        DumpInput.require(open.node().attr().isDirectory(), "only a directory has entries");
        input.json.beginObject();
        open.inEntries = true;
      }
      default -> input.json.skipValue();
    }
  }

  private int ruleId(Acl rule) throws FsException {
    Integer id = rules.get(rule);
    if (id == null) {
      id = engine.addAcl(rule);
      rules.put(rule, id);
    }
    return id;
  }

  private void readChunks(Node file) throws IOException, FsException {
    var indexes = new HashSet<Integer>();
    input.array(() -> {
      DumpInput.require(file.attr().isFile(), "only a regular file has chunks");
      DumpInput.Chunk chunk = input.chunk();
      DumpInput.require(indexes.add(chunk.index()), "a chunk appears twice");
      // Nothing would ever read or free a list beyond the file's end.
      if (chunk.records().isEmpty() || chunk.index() >= Chunks.countFor(file.attr().length())) {
        return;
      }
      target.put(new Key.Chunk(file.inode(), chunk.index()), chunk.records());
      for (Slice record : chunk.records()) {
        if (!record.isHole()) {
          target.write(tally.addReference(record.stored()));
        }
      }
    });
  }

  private void close(Open open) throws FsException {
    Node node = open.node();
    if (!open.repeated) {
      store(open, node);
    }
    stack.pop();
    Open parent = stack.peek();
    if (parent != null) {
      attach(open, node, parent);
    }
    progress.accept(1);
  }

  private void store(Open open, Node node) throws FsException {
    AttrBuilder attr = node.attr().edit().accessAcl(open.accessAcl).defaultAcl(open.defaultAcl);
    if (node.attr().type() == FileType.SYMLINK) {
      DumpInput.require(open.target.length() > 0, "a symlink has no target");
      attr.length(open.target.length());
      target.put(new Key.Symlink(node.inode()), open.target);
    } else if (node.attr().isDirectory()) {
      attr.nlink(2 + (Inodes.isTrash(node.inode()) ? 0 : open.subdirectories));
      if (node.inode() != Inodes.TRASH) {
        target.put(new Key.DirStat(node.inode()), open.direct);
      }
      if (node.inode() == Inodes.ROOT || hasQuota.test(node.inode())) {
        quotaUsage.put(node.inode(), open.below);
      }
    }
    target.put(new Key.Inode(node.inode()), attr.build());
    tally.addInode(node.inode(), node.attr());
  }

  private void attach(Open open, Node node, Open parent) throws FsException {
    Long earlier =
        parent.names.size() < MAX_NAMES
            ? parent.names.putIfAbsent(open.name, node.inode())
            : parent.names.get(open.name);
    if (earlier != null) {
      DumpInput.require(
          earlier == node.inode(), "the name '" + DumpText.escape(open.name) + "' appears twice");
      return;
    }
    if (open.repeated && node.attr().isDirectory()) {
      LOG.warn(
          "directory {} moved while it was dumped; it is loaded in its first place, not as '{}'",
          node.inode(),
          open.name);
      return;
    }
    if (open.repeated) {
      linked.add(node.inode());
      target.write(new Write.Add(new Key.Links(node.inode(), open.parent), 1));
      target.write(new Write.Patch(new Key.Inode(node.inode()), Set.of(), node.attr(), 1));
    }
    target.put(new Key.Edge(open.parent, open.name), node.entry());
    Usage usage = Usage.of(node.attr());
    parent.direct = parent.direct.plus(usage);
    parent.below = parent.below.plus(usage).plus(open.below);
    parent.subdirectories += node.attr().isDirectory() ? 1 : 0;
  }

  /** Moves the first parent of each hard-linked inode among the others. */
  void finish() throws FsException {
    target.flush();
    linked.forEachBatch(
        LINKS_PER_READ,
        batch -> {
          List<Key.Inode> keys = batch.stream().map(Key.Inode::new).toList();
          Values attrs = engine.read(keys);
          for (Key.Inode key : keys) {
            Attr attr = Objects.requireNonNull(attrs.get(key));
            target.write(new Write.Add(new Key.Links(key.inode(), attr.parent()), 1));
            target.put(key, attr.edit().parent(0).build());
          }
        });
  }

  /** Counted on the way, unless the dump named the directory's quota only after the tree. */
  Usage usageBelow(long directory) throws FsException {
    Usage counted = quotaUsage.get(directory);
    if (counted != null) {
      return counted;
    }
    Usage sum = Usage.NONE;
    for (var pending = new ArrayDeque<>(List.of(directory)); !pending.isEmpty(); ) {
      long next = pending.pop();
      sum = sum.plus(Objects.requireNonNullElse(engine.get(new Key.DirStat(next)), Usage.NONE));
      Scans.forEach(
          engine,
          new Group.Entries(next),
          (_, entry) -> {
            if (entry.type() == FileType.DIRECTORY) {
              pending.push(entry.inode());
            }
          });
    }
    return sum;
  }
}
