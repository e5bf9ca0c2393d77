package io.jfscsi.core.meta.sql;

import java.util.List;
import java.util.stream.Stream;

/** JuiceFS's tables, in the order in which a commit locks and changes them. */
enum Table {
  NODE(
      "inode",
      "inode BIG, type INT, flags INT, mode INT, uid INT, gid INT, atime BIG, mtime BIG, ctime BIG, atimensec NANOS, mtimensec NANOS, ctimensec NANOS, nlink INT, length BIG, rdev INT?, parent BIG?, access_acl_id INT?, default_acl_id INT?, tier_id INT?"),
  EDGE("parent name", "id SERIAL, parent BIG, name NAME, inode BIG, type INT", "edge", "inode"),
  SYMLINK("inode", "inode BIG, target PATH"),
  XATTR("inode name", "id SERIAL, inode BIG, name WORD, value BLOB", "name", ""),
  CHUNK("inode indx", "id SERIAL, inode BIG, indx INT, slices BLOB", "chunk", ""),
  DELSLICES("chunkid", "chunkid BIG, deleted BIG, slices BLOB"),
  CHUNK_REF("chunkid", "chunkid BIG, size INT, refs INT", "", "refs"),
  FLOCK("inode sid owner", "id SERIAL, inode BIG, sid BIG, owner BIG, ltype INT", "flock", ""),
  PLOCK("inode sid owner", "id SERIAL, inode BIG, sid BIG, owner BIG, records BLOB", "plock", ""),
  SESSION2("sid", "sid BIG, expire BIG, info BLOB?"),
  SUSTAINED("sid inode", "id SERIAL, sid BIG, inode BIG", "sustained", ""),
  DELFILE("inode", "inode BIG, length BIG, expire BIG"),
  DETACHED_NODE("inode", "inode BIG, added BIG"),
  DIR_STATS("inode", "inode BIG, data_length BIG, used_space BIG, used_inodes BIG"),
  DIR_QUOTA("inode", "inode BIG, max_space BIG, max_inodes BIG, used_space BIG, used_inodes BIG"),
  USER_GROUP_QUOTA(
      "qtype qkey",
      "qtype INT, qkey BIG, max_space BIG, max_inodes BIG, used_space BIG, used_inodes BIG"),
  ACL(
      "id",
      "id SMALL_SERIAL, owner INT?, \"group\" INT?, mask INT?, other INT?, named_users BLOB?, named_groups BLOB?"),
  DELEGATION_TOKEN("id", "id SMALL_SERIAL, token BLOB?"),
  CHANGE_LOG("id", "id SERIAL, entry TEXT"),
  COUNTER("name", "name WORD, value BIG"),
  SETTING("name", "name WORD, value TEXT");

  /** What a column holds. Each dialect has its own spelling. */
  enum Type {
    INT,
    BIG,
    NANOS,
    SERIAL,
    SMALL_SERIAL,
    WORD,
    TEXT,
    NAME,
    PATH,
    BLOB
  }

  record Column(String name, Type type, boolean nullable) {
    boolean isSerial() {
      return type == Type.SERIAL || type == Type.SMALL_SERIAL;
    }
  }

  @SuppressWarnings("ImmutableEnumChecker") // Unmodifiable.
  private final List<String> unique;

  @SuppressWarnings("ImmutableEnumChecker") // Unmodifiable.
  private final List<Column> columns;

  private final String uniqueIndex;
  private final String indexed;

  Table(String unique, String columns) {
    this(unique, columns, "", "");
  }

  Table(String unique, String columns, String uniqueIndex, String indexed) {
    this.unique = List.of(unique.split(" "));
    this.columns =
        Stream.of(columns.split(", "))
            .map(text -> text.split("[ ?]", -1))
            .map(words -> new Column(words[0], Type.valueOf(words[1]), words.length > 2))
            .toList();
    this.uniqueIndex = uniqueIndex;
    this.indexed = indexed;
  }

  /** The columns that identify a row. */
  List<String> unique() {
    return unique;
  }

  List<Column> columns() {
    return columns;
  }

  /**
   * The last part of the name of the index on {@link #unique}; empty if that is the primary key.
   */
  String uniqueIndex() {
    return uniqueIndex;
  }

  /** The column with a plain index, or empty. */
  String indexed() {
    return indexed;
  }

  /** Whether the database numbers the rows, and records go by those numbers. */
  boolean isNumbered() {
    return columns.getFirst().isSerial() && uniqueIndex.isEmpty();
  }
}
