package io.jfscsi.core.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonPrimitive;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes the nodes of a dump. */
final class DumpTreeWriter implements OrderedWalk.Visitor {
  private static final Logger LOG = LoggerFactory.getLogger(DumpTreeWriter.class);

  private final Engine engine;
  private final DumpOutput text;
  private final LongConsumer progress;
  private final IdSet written = new IdSet();
  private final Map<Integer, Acl> rules = new HashMap<>();
  private int depth = 1;
  private long entries;

  DumpTreeWriter(Engine engine, DumpOutput text, LongConsumer progress) {
    this.engine = engine;
    this.text = text;
    this.progress = progress;
  }

  long entries() {
    return entries;
  }

  @Override
  public boolean enter(TreeNode node) throws FsException {
    Attr attr = node.attr();
    if (attr == null && node.isDirectory()) {
      LOG.warn(
          "directory '{}' (inode {}) has lost its attributes; it is dumped as root's, with mode 0700",
          node.name(),
          node.inode());
      attr = Attr.of(FileType.DIRECTORY, 0700, 0, Time.now());
    }
    if (attr == null
        || attr.type() != node.entry().type()
        || (attr.type() == FileType.SYMLINK && node.target() == null)) {
      LOG.warn(
          "'{}' (inode {}) is damaged and left out; 'jfs fsck' gives its path",
          node.name(),
          node.inode());
      return false;
    }
    // What moved during the walk can be met twice, and would be loaded as a hard link.
    if (!written.add(node.inode()) && (attr.isDirectory() || attr.parent() != 0)) {
      return false;
    }
    text.member(depth, DumpText.escape(node.name())).add("{");
    writeAttr(node.inode(), attr);
    if (node.target() != null) {
      text.member(depth + 1, "symlink").quoted(DumpText.escape(node.target()));
    }
    writeXattrs(node.xattrs());
    writeAcl("posix_acl_access", attr.accessAcl());
    writeAcl("posix_acl_default", attr.defaultAcl());
    entries++;
    progress.accept(1);
    if (attr.isDirectory()) {
      text.member(depth + 1, "entries").add("{");
      depth += 2;
      return true;
    }
    if (attr.isFile() && attr.length() > 0) {
      writeChunks(node, attr.length() > Slice.CHUNK_BYTES);
    }
    text.line(depth).add("}");
    return false;
  }

  @Override
  public void leave(TreeNode directory) {
    depth -= 2;
    text.line(depth + 1).add("}").line(depth).add("}");
  }

  private void writeAttr(long inode, Attr attr) {
    text.member(depth + 1, "attr")
        .add("{")
        .number("inode", inode)
        .unlessZero("flags", attr.flags())
        .field("type")
        .quoted(DumpText.name(attr.type()))
        .number("mode", attr.mode())
        .number("uid", Integer.toUnsignedLong(attr.uid()))
        .number("gid", Integer.toUnsignedLong(attr.gid()))
        .number("atime", attr.atime().seconds())
        .number("mtime", attr.mtime().seconds())
        .number("ctime", attr.ctime().seconds())
        .unlessZero("atimensec", attr.atime().nanos())
        .unlessZero("mtimensec", attr.mtime().nanos())
        .unlessZero("ctimensec", attr.ctime().nanos())
        .number("nlink", Integer.toUnsignedLong(attr.nlink()))
        .number("length", attr.isFile() ? attr.length() : 0)
        .unlessZero("rdev", Integer.toUnsignedLong(attr.rdev()))
        .unlessZero("tier", attr.tier())
        .add("}");
  }

  private void writeXattrs(Map<Key.Xattr, Bytes> xattrs) {
    if (xattrs.isEmpty()) {
      return;
    }
    var sorted = new TreeMap<Bytes, Bytes>();
    xattrs.forEach((key, value) -> sorted.put(key.name(), value));
    text.member(depth + 1, "xattrs").add("[");
    sorted.forEach((name, value) -> {
      String decoded = new String(name.array(), UTF_8);
      text.comma().add("{").field("name").add(new JsonPrimitive(decoded).toString());
      // The format has no escapes for these names. JuiceFS ignores the extra member.
      if (!Bytes.of(decoded).equals(name)) {
        text.field("escapedName").quoted(DumpText.escape(name));
      }
      text.field("value").quoted(DumpText.escape(value)).add("}");
    });
    text.add("]");
  }

  private void writeAcl(String name, int id) throws FsException {
    if (id == 0) {
      return;
    }
    Acl rule = rules.containsKey(id) ? rules.get(id) : engine.get(new Key.AclRule(id));
    if (rule == null) {
      LOG.warn("ACL rule {} is lost; the dump denies access in its place", id);
      rule = new Acl(0, 0, 0, 0, List.of(), List.of());
    }
    rules.put(id, rule);
    text.member(depth + 1, name)
        .add("{")
        .number("owner", rule.owner())
        .number("group", rule.group())
        .number("other", rule.other())
        .number("mask", rule.mask());
    writeNamed("users", rule.users());
    writeNamed("groups", rule.groups());
    text.add("}");
  }

  private void writeNamed(String name, List<Acl.Named> named) {
    text.field(name).add(named.isEmpty() ? "null" : "[");
    named.forEach(one ->
        text.comma()
            .add("{")
            .number("id", Integer.toUnsignedLong(one.id()))
            .number("perm", one.permissions())
            .add("}"));
    text.add(named.isEmpty() ? "" : "]");
  }

  private void writeChunks(TreeNode node, boolean lineEach) throws FsException {
    if (node.chunks() != null && node.chunks().isEmpty()) {
      return;
    }
    text.member(depth + 1, "chunks").add("[");
    node.forEachChunk(
        engine,
        (key, records) -> {
          text.comma();
          if (lineEach) {
            text.line(depth + 2);
          }
          text.add("{").number("index", key.index()).field("slices").add("[");
          for (Slice slice : records) {
            text.comma()
                .add("{")
                .number("id", slice.id())
                .unlessZero("pos", slice.position())
                .number("size", slice.sizeBytes())
                .unlessZero("off", slice.offset())
                .number("len", slice.length())
                .add("}");
          }
          text.add("]}");
        });
    text.add("]");
  }
}
