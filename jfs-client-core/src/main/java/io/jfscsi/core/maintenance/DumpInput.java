package io.jfscsi.core.maintenance;

import com.google.gson.JsonParser;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrBuilder;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.volume.Compatibility;
import io.jfscsi.core.volume.Formatter;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Reads the records of a dump. A value that no volume can hold is an {@link
 * IllegalArgumentException}.
 */
final class DumpInput {
  private static final long MAX_UNSIGNED = 0xFFFF_FFFFL;
  private static final int MAX_XATTR_NAME_BYTES = 255;
  private static final Pattern POSITION = Pattern.compile("line \\d+ column \\d+");
  private static final Map<String, FileType> TYPES =
      Arrays.stream(FileType.values()).collect(Collectors.toMap(DumpText::name, type -> type));

  interface Element {
    void read() throws IOException, FsException;
  }

  interface Member {
    void read(String name) throws IOException, FsException;
  }

  record Chunk(int index, List<Slice> records) {}

  final JsonReader json;

  DumpInput(Reader text) {
    json = new JsonReader(text);
    json.setStrictness(Strictness.STRICT);
    json.setNestingLimit(Integer.MAX_VALUE);
  }

  /** How far the reading has come. */
  String position() {
    Matcher position = POSITION.matcher(json.toString());
    return position.find() ? position.group() : "the start";
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }

  /** Takes a null if one comes next. JuiceFS writes it for an empty list. */
  boolean skipNull() throws IOException {
    if (json.peek() != JsonToken.NULL) {
      return false;
    }
    json.nextNull();
    return true;
  }

  void array(Element element) throws IOException, FsException {
    if (!skipNull()) {
      json.beginArray();
      while (json.hasNext()) {
        element.read();
      }
      json.endArray();
    }
  }

  void object(Member member) throws IOException, FsException {
    if (!skipNull()) {
      json.beginObject();
      while (json.hasNext()) {
        member.read(json.nextName());
      }
      json.endObject();
    }
  }

  /** Parsed from its text, because a detour through a double would round large numbers. */
  long number(String name, long least, long most) throws IOException {
    String text = json.nextString();
    try {
      long value = Long.parseLong(text);
      if (value >= least && value <= most) {
        return value;
      }
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException("'" + name + "' is not a whole number of 64 bits", e);
    }
    throw new IllegalArgumentException(
        "'%s' is %s, outside %d to %d".formatted(name, text, least, most));
  }

  long signed(String name) throws IOException {
    return number(name, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  private int upTo(String name, long most) throws IOException {
    return (int) number(name, 0, most);
  }

  Setting setting() throws FsException {
    String text = JsonParser.parseReader(json).toString();
    try {
      Setting setting = Setting.parse(text);
      // The name is the prefix of every object, which gc and destroy delete under.
      require(
          Formatter.NAME.matcher(setting.name()).matches(),
          "the setting's Name is not 3 to 63 lower-case letters, digits and hyphens");
      require(!setting.uuid().isEmpty(), "the setting's UUID is empty");
      Compatibility.checkLayout(setting);
      return setting;
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException("the setting has text in place of a number", e);
    } catch (FsException e) {
      throw new IllegalArgumentException(
          e.errno() == Errno.ENOTSUP
              ? e.getMessage()
              : "the setting lacks a valid Name, UUID or BlockSize",
          e);
    }
  }

  /** Links and parent are left as for a new inode: the tree decides them. */
  Node attr(long parent) throws IOException {
    long inode = 0;
    long length = 0;
    long atime = 0;
    long mtime = 0;
    long ctime = 0;
    int atimeNanos = 0;
    int mtimeNanos = 0;
    int ctimeNanos = 0;
    int flags = 0;
    int mode = -1;
    int uid = 0;
    int gid = 0;
    int rdev = 0;
    int tier = 0;
    FileType type = null;
    json.beginObject();
    while (json.hasNext()) {
      String name = json.nextName();
      switch (name) {
        case "inode" -> inode = number(name, 1, Long.MAX_VALUE);
        case "type" -> type = TYPES.get(json.nextString());
        case "flags" -> flags = upTo(name, 0xFF);
        case "mode" -> mode = upTo(name, 07777);
        case "uid" -> uid = upTo(name, MAX_UNSIGNED);
        case "gid" -> gid = upTo(name, MAX_UNSIGNED);
        case "atime" -> atime = signed(name);
        case "mtime" -> mtime = signed(name);
        case "ctime" -> ctime = signed(name);
        case "atimensec" -> atimeNanos = upTo(name, MAX_UNSIGNED);
        case "mtimensec" -> mtimeNanos = upTo(name, MAX_UNSIGNED);
        case "ctimensec" -> ctimeNanos = upTo(name, MAX_UNSIGNED);
        case "length" -> length = number(name, 0, Slice.FILE_LIMIT_BYTES);
        case "rdev" -> rdev = upTo(name, MAX_UNSIGNED);
        case "tier" -> tier = upTo(name, 0xFF);
        default -> json.skipValue();
      }
    }
    json.endObject();
    if (type == null || inode == 0 || mode < 0) {
      throw new IllegalArgumentException("an 'attr' needs an inode, a known type and a mode");
    }
    AttrBuilder attr =
        Attr.of(type, mode, parent, Time.carrying(ctime, ctimeNanos))
            .edit()
            .flags(flags)
            .uid(uid)
            .gid(gid)
            .atime(Time.carrying(atime, atimeNanos))
            .mtime(Time.carrying(mtime, mtimeNanos))
            .rdev(rdev)
            .tier(tier);
    return new Node(inode, (type == FileType.FILE ? attr.length(length) : attr).build());
  }

  Chunk chunk() throws IOException, FsException {
    int index = -1;
    var records = new ArrayList<Slice>(1);
    json.beginObject();
    while (json.hasNext()) {
      switch (json.nextName()) {
        case "index" -> index = upTo("index", Integer.MAX_VALUE);
        case "slices" -> array(() -> records.add(slice()));
        default -> json.skipValue();
      }
    }
    json.endObject();
    require(index >= 0, "a chunk has no index");
    return new Chunk(index, records);
  }

  private Slice slice() throws IOException {
    long id = -1;
    int position = 0;
    int size = 0;
    int offset = 0;
    int length = -1;
    json.beginObject();
    while (json.hasNext()) {
      String name = json.nextName();
      switch (name) {
        case "id", "chunkid" -> id = Math.max(id, number(name, 0, Inodes.RESERVED));
        case "pos" -> position = upTo(name, Slice.CHUNK_BYTES);
        case "size" -> size = upTo(name, Slice.CHUNK_BYTES);
        case "off" -> offset = upTo(name, Slice.CHUNK_BYTES);
        case "len" -> length = upTo(name, Slice.CHUNK_BYTES);
        default -> json.skipValue();
      }
    }
    json.endObject();
    require(id >= 0 && length >= 0, "a slice needs an id and a len");
    require(id == 0 || offset + length <= size, "a slice's off and len reach beyond its size");
    return new Slice(position, id, size, offset, length);
  }

  Map.Entry<Bytes, Bytes> xattr() throws IOException, FsException {
    var fields = new HashMap<String, String>();
    object(name -> {
      if (json.peek() == JsonToken.STRING) {
        fields.put(name, json.nextString());
      } else {
        json.skipValue();
      }
    });
    String escaped = fields.get("escapedName");
    Bytes name =
        escaped != null ? DumpText.unescape(escaped) : Bytes.of(fields.getOrDefault("name", ""));
    require(
        name.length() > 0 && name.length() <= MAX_XATTR_NAME_BYTES && fields.containsKey("value"),
        "an xattr needs a value and a name of 1 to 255 bytes");
    return Map.entry(name, DumpText.unescape(fields.getOrDefault("value", "")));
  }

  Acl acl() throws IOException, FsException {
    var triples = new HashMap<String, Integer>();
    var users = new ArrayList<Acl.Named>();
    var groups = new ArrayList<Acl.Named>();
    object(name -> {
      switch (name) {
        case "owner", "group", "other", "mask" -> triples.put(name, upTo(name, Acl.NO_MASK));
        case "users" -> array(() -> users.add(named()));
        case "groups" -> array(() -> groups.add(named()));
        default -> json.skipValue();
      }
    });
    require(triples.size() == 4, "an ACL needs an owner, a group, an other and a mask");
    return new Acl(
        triples.getOrDefault("owner", 0),
        triples.getOrDefault("group", 0),
        triples.getOrDefault("mask", 0),
        triples.getOrDefault("other", 0),
        users,
        groups);
  }

  private Acl.Named named() throws IOException, FsException {
    Map<String, Long> fields = numbers();
    long id = fields.getOrDefault("id", -1L);
    long permissions = fields.getOrDefault("perm", -1L);
    require(
        id >= 0 && id <= MAX_UNSIGNED && permissions >= 0 && permissions <= Acl.NO_MASK,
        "an ACL entry needs a valid id and perm");
    return new Acl.Named((int) id, (int) permissions);
  }

  Map<Long, Limits> quotas() throws IOException, FsException {
    var quotas = new HashMap<Long, Limits>();
    object(id -> {
      require(id.matches("\\d{1,18}"), "a quota's key is not an id");
      Map<String, Long> fields = numbers();
      quotas.put(
          Long.parseLong(id),
          new Limits(fields.getOrDefault("maxSpace", 0L), fields.getOrDefault("maxInodes", 0L)));
    });
    return quotas;
  }

  Map<String, Long> numbers() throws IOException, FsException {
    var numbers = new HashMap<String, Long>();
    object(name -> {
      if (json.peek() == JsonToken.NUMBER || json.peek() == JsonToken.STRING) {
        numbers.put(name, signed(name));
      } else {
        json.skipValue();
      }
    });
    return numbers;
  }
}
