package io.jfscsi.core.meta.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Codecs;
import io.jfscsi.core.meta.record.Entry;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.LockOwner;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.RangeLock;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.meta.sql.Mapping.Place;
import io.jfscsi.core.meta.sql.Mapping.Range;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which rows hold each record and each group. */
final class Layout {
  private static final Mapping<String> SETTING =
      Mapping.of(Table.SETTING, "name", Layout::settingKey, "value", Row::text, List::of);
  private static final Mapping<String> NOTE =
      Mapping.of(Table.SETTING, "name", Layout::noteKey, "value", Row::text, List::of);
  private static final Mapping<Long> COUNT =
      Mapping.of(Table.COUNTER, "name", Counters::key, "value", Row::number, List::of);
  private static final Mapping<Long> NEXT_FREE =
      Mapping.of(
          Table.COUNTER,
          "name",
          Counters::key,
          "value",
          row -> row.number() - 1,
          last -> List.of(last + 1));
  private static final Mapping<Attr> NODE =
      Mapping.of(
          Table.NODE,
          "inode",
          row -> new Key.Inode(row.number()),
          NodeRows.COLUMNS,
          NodeRows::decode,
          NodeRows::encode);
  private static final Mapping<Entry> EDGE =
      Mapping.of(
          Table.EDGE,
          "parent name",
          row -> new Key.Edge(row.number(), Bytes.wrap(row.bytes())),
          "type inode",
          row -> new Entry(FileType.ofCode(row.small()), row.number()),
          entry -> List.of(entry.type().code(), entry.inode()));
  private static final Mapping<Long> LINK =
      Mapping.of(
          Table.EDGE,
          "inode parent",
          row -> new Key.Links(row.number(), row.number()),
          "",
          _ -> 1L,
          _ -> List.of());
  private static final Mapping<List<Slice>> CHUNK =
      Mapping.of(
          Table.CHUNK,
          "inode indx",
          row -> new Key.Chunk(row.number(), row.small()),
          "slices",
          row -> unlessEmpty(row, Codecs::slices),
          slices -> blob(Codecs.encodeSlices(slices)));
  private static final Mapping<Bytes> SYMLINK =
      Mapping.of(
          Table.SYMLINK,
          "inode",
          row -> new Key.Symlink(row.number()),
          "target",
          row -> Bytes.wrap(row.bytes()),
          List::of);
  private static final Mapping<Bytes> XATTR =
      Mapping.of(
          Table.XATTR,
          "inode name",
          row -> new Key.Xattr(row.number(), Bytes.of(row.text())),
          "value",
          row -> Bytes.wrap(row.bytes()),
          List::of);
  private static final Mapping<LockMode> FLOCK =
      Mapping.of(
          Table.FLOCK,
          "inode sid owner",
          row -> new Key.Flock(row.number(), owner(row)),
          "ltype",
          row -> row.small() == 'R' ? LockMode.READ : LockMode.WRITE,
          mode -> List.of((int) (mode == LockMode.READ ? 'R' : 'W')));
  private static final Mapping<List<RangeLock>> PLOCK =
      Mapping.of(
          Table.PLOCK,
          "inode sid owner",
          row -> new Key.Plock(row.number(), owner(row)),
          "records",
          row -> Codecs.rangeLocks(row.bytes()),
          locks -> blob(Codecs.encodeRangeLocks(locks)));
  private static final Mapping<Boolean> FLOCKED =
      presence(Table.FLOCK, row -> new Key.Locked(row.number(), row.number(), false));
  private static final Mapping<Boolean> PLOCKED =
      presence(Table.PLOCK, row -> new Key.Locked(row.number(), row.number(), true));
  private static final Mapping<Boolean> SUSTAINED =
      presence(Table.SUSTAINED, row -> new Key.Sustained(row.number(), row.number()));
  private static final Mapping<Long> EXPIRY =
      Mapping.of(
          Table.SESSION2,
          "sid",
          row -> new Key.SessionExpiry(row.number()),
          "expire",
          Row::number,
          List::of);
  private static final Mapping<String> INFO =
      Mapping.of(
          Table.SESSION2,
          "sid",
          row -> new Key.SessionInfo(row.number()),
          "info",
          row -> unlessEmpty(row, json -> new String(json, UTF_8)),
          json -> List.of(Bytes.of(json)));
  private static final Mapping<Long> DELETED =
      Mapping.of(
          Table.DELFILE,
          "inode length",
          row -> new Key.DeletedFile(row.number(), row.number()),
          "expire",
          Row::number,
          List::of);
  private static final Mapping<Long> REFERENCES =
      Mapping.of(
          Table.CHUNK_REF,
          "chunkid size",
          row -> new Key.References(new StoredSlice(row.number(), row.small())),
          "refs",
          Row::number,
          List::of);
  private static final Mapping<List<StoredSlice>> DELAYED =
      Mapping.of(
          Table.DELSLICES,
          "chunkid deleted",
          row -> new Key.DelayedSlices(row.number(), row.number()),
          "slices",
          row -> Codecs.storedSlices(row.bytes()),
          slices -> blob(Codecs.encodeStoredSlices(slices)));
  private static final Mapping<Long> DETACHED =
      Mapping.of(
          Table.DETACHED_NODE,
          "inode",
          row -> new Key.Detached(row.number()),
          "added",
          Row::number,
          List::of);
  private static final Mapping<Usage> DIR_STAT =
      Mapping.of(
          Table.DIR_STATS,
          "inode",
          row -> new Key.DirStat(row.number()),
          "data_length used_space used_inodes",
          row -> new Usage(row.number(), row.number(), row.number()),
          usage -> List.of(usage.length(), usage.space(), usage.inodes()));
  private static final Quotas DIRECTORY_QUOTAS =
      new Quotas(Table.DIR_QUOTA, row -> QuotaId.directory(row.number()));
  private static final Quotas OWNER_QUOTAS =
      new Quotas(
          Table.USER_GROUP_QUOTA,
          row ->
              new QuotaId(
                  row.small() == QuotaId.Kind.USER.code() ? QuotaId.Kind.USER : QuotaId.Kind.GROUP,
                  row.number()));
  static final Mapping<Acl> ACL =
      Mapping.of(
          Table.ACL,
          "id",
          row -> new Key.AclRule(row.small()),
          "owner \"group\" mask other named_users named_groups",
          row ->
              new Acl(
                  row.small(),
                  row.small(),
                  row.small(),
                  row.small(),
                  Codecs.named(row.bytes()),
                  Codecs.named(row.bytes())),
          acl ->
              List.of(
                  acl.owner(),
                  acl.group(),
                  acl.mask(),
                  acl.other(),
                  Bytes.wrap(Codecs.encodeNamed(acl.users())),
                  Bytes.wrap(Codecs.encodeNamed(acl.groups()))));
  private static final Mapping<String> LOG =
      Mapping.of(
          Table.CHANGE_LOG,
          "id",
          row -> new Key.LogLine(row.number()),
          "entry",
          Row::text,
          List::of);

  /** A quota's limits and its usage share a row. */
  private record Quotas(Mapping<Limits> limits, Mapping<Usage> usage) {
    Quotas(Table table, Mapping.Reader<QuotaId> id) {
      this(
          Mapping.of(
              table,
              String.join(" ", table.unique()),
              row -> new Key.QuotaLimits(id.read(row)),
              "max_space max_inodes",
              row -> new Limits(row.number(), row.number()),
              limits -> List.of(limits.spaceBytes(), limits.inodes())),
          Mapping.of(
              table,
              String.join(" ", table.unique()),
              row -> new Key.QuotaUsage(id.read(row)),
              "used_space used_inodes",
              row -> new Usage(0, row.number(), row.number()),
              usage -> List.of(usage.space(), usage.inodes())));
    }
  }

  private Layout() {}

  @SuppressWarnings("unchecked") // Each case pairs a key with the mapping of its own type.
  static <V> Place<V> place(Key<V> key) {
    return (Place<V>)
        switch ((Key<?>) key) {
          case Key.SettingJson() -> SETTING.at("format");
          case Key.Note(String topic, String name) -> NOTE.at(notePrefix(topic) + name);
          case Key.Count(Counter counter) ->
              (counter == Counter.INODE || counter == Counter.SLICE ? NEXT_FREE : COUNT)
                  .at(Counters.name(counter));
          case Key.Inode(long inode) -> NODE.at(inode);
          case Key.Edge(long parent, Bytes name) -> EDGE.at(parent, name);
          case Key.Links(long inode, long parent) -> LINK.at(inode, parent);
          case Key.Chunk(long inode, int index) -> CHUNK.at(inode, index);
          case Key.Symlink(long inode) -> SYMLINK.at(inode);
          case Key.Xattr(long inode, Bytes name) -> XATTR.at(inode, name.toString());
          case Key.Flock(long inode, LockOwner owner) ->
              FLOCK.at(inode, owner.session(), owner.token());
          case Key.Plock(long inode, LockOwner owner) ->
              PLOCK.at(inode, owner.session(), owner.token());
          case Key.Locked(long session, long inode, boolean posix) ->
              (posix ? PLOCKED : FLOCKED).at(session, inode);
          case Key.Sustained(long session, long inode) -> SUSTAINED.at(session, inode);
          case Key.SessionExpiry(long session) -> EXPIRY.at(session);
          case Key.SessionInfo(long session) -> INFO.at(session);
          case Key.DeletedFile(long inode, long length) -> DELETED.at(inode, length);
          case Key.References(StoredSlice slice) -> REFERENCES.at(slice.id(), slice.sizeBytes());
          case Key.DelayedSlices(long id, long time) -> DELAYED.at(id, time);
          case Key.Detached(long inode) -> DETACHED.at(inode);
          case Key.DirStat(long inode) -> DIR_STAT.at(inode);
          case Key.QuotaLimits(QuotaId quota) -> quota(quota, Quotas::limits);
          case Key.QuotaUsage(QuotaId quota) -> quota(quota, Quotas::usage);
          case Key.AclRule(int id) -> ACL.at(id);
          case Key.LogLine(long version) -> LOG.at(version);
        };
  }

  static List<Range> ranges(Group<?, ?> group) {
    return switch (group) {
      case Group.Entries(long parent) -> List.of(EDGE.where("parent", parent).pagedBy("name"));
      case Group.Xattrs(long inode) -> List.of(XATTR.where("inode", inode));
      case Group.Parents(long inode) -> List.of(LINK.where("inode", inode));
      case Group.Flocks(long inode) -> List.of(FLOCK.where("inode", inode));
      case Group.Plocks(long inode) -> List.of(PLOCK.where("inode", inode));
      case Group.LockedBy(long session) ->
          List.of(FLOCKED.where("sid", session), PLOCKED.where("sid", session));
      case Group.SustainedBy(long session) ->
          List.of(SUSTAINED.where("sid", session).pagedBy("inode"));
      case Group.Sessions() -> List.of(EXPIRY.all().pagedBy("sid"));
      case Group.DeletedFiles() -> List.of(DELETED.all().pagedBy("inode"));
      case Group.DetachedNodes() -> List.of(DETACHED.all().pagedBy("inode"));
      case Group.QuotaLimits(QuotaId.Kind kind) -> List.of(quotas(kind, Quotas::limits));
      case Group.QuotaUsages(QuotaId.Kind kind) -> List.of(quotas(kind, Quotas::usage));
      case Group.AclRules() -> List.of(ACL.all().pagedBy("id"));
      case Group.Notes(String topic) ->
          List.of(
              NOTE.all()
                  .and(
                      "name LIKE ? ESCAPE '!'",
                      notePrefix(topic).replaceAll("[!%_]", "!$0") + "%"));
      case Group.AllInodes() -> List.of(NODE.all().pagedBy("inode"));
      case Group.AllChunks() -> List.of(CHUNK.all().pagedBy("inode indx"));
      case Group.AllChunksOf(long inode) -> List.of(CHUNK.where("inode", inode).pagedBy("indx"));
      case Group.AllReferences() -> List.of(REFERENCES.all().and("refs<>1").pagedBy("chunkid"));
      case Group.AllDelayedSlices() -> List.of(DELAYED.all().pagedBy("chunkid"));
      case Group.AllDirStats() -> List.of(DIR_STAT.all().pagedBy("inode"));
      case Group.AllLogLines(long after) -> List.of(LOG.all().and("id>?", after).pagedBy("id"));
    };
  }

  /** Whether it is worked out from the rows of other records, and so is never written. */
  static boolean isDerived(Query<?> query) {
    return query instanceof Key.Links
        || query instanceof Key.Locked
        || query instanceof Group.Parents
        || query instanceof Group.LockedBy;
  }

  private static Place<?> quota(QuotaId quota, Function<Quotas, Mapping<?>> part) {
    return quota.kind() == QuotaId.Kind.DIRECTORY
        ? part.apply(DIRECTORY_QUOTAS).at(quota.id())
        : part.apply(OWNER_QUOTAS).at(quota.kind().code(), quota.id());
  }

  private static Range quotas(QuotaId.Kind kind, Function<Quotas, Mapping<?>> part) {
    return kind == QuotaId.Kind.DIRECTORY
        ? part.apply(DIRECTORY_QUOTAS).all().pagedBy("inode")
        : part.apply(OWNER_QUOTAS).where("qtype", kind.code()).pagedBy("qkey");
  }

  /** JuiceFS reads no row of {@code setting} but its own. The length keeps topics apart. */
  private static String notePrefix(String topic) {
    return "note:" + topic.length() + ":" + topic + ":";
  }

  private static Key<String> noteKey(Row row) throws SQLException {
    String[] parts = row.text().split(":", 3);
    int length = Integer.parseInt(parts[1]);
    return new Key.Note(parts[2].substring(0, length), parts[2].substring(length + 1));
  }

  private static Key<String> settingKey(Row row) throws SQLException {
    row.text();
    return new Key.SettingJson();
  }

  private static Mapping<Boolean> presence(Table table, Mapping.Reader<Key<Boolean>> key) {
    return Mapping.of(table, "sid inode", key, "", _ -> true, _ -> List.of());
  }

  private static LockOwner owner(Row row) throws SQLException {
    return new LockOwner(row.number(), row.number());
  }

  private static List<?> blob(byte[] bytes) {
    return List.of(Bytes.wrap(bytes));
  }

  private static <V> @Nullable V unlessEmpty(Row row, Function<byte[], V> decode)
      throws SQLException {
    byte[] bytes = row.bytes();
    return bytes.length == 0 ? null : decode.apply(bytes);
  }
}
