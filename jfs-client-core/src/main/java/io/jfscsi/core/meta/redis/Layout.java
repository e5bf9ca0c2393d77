package io.jfscsi.core.meta.redis;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Codecs;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.LockOwner;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.StoredSlice;
import io.jfscsi.core.meta.record.Usage;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** JuiceFS's key names and encodings for each kind of record. */
record Layout(String prefix) {
  private static final HexFormat OWNER_DIGITS = HexFormat.of().withUpperCase();

  /** A group that is the members of a key, or of several with the same fields. */
  record Members<K, V>(Place<V> sample, Function<Bytes, K> keyOf) {
    List<Cell> keys() {
      return sample.cells();
    }

    /** The rows in the next replies, which answer a read or a scan of each key. */
    Map<K, V> take(Iterator<Reply> replies) {
      var rows = new LinkedHashMap<K, V>();
      Map<Bytes, Reply> first = keys().getFirst().members(replies.next());
      var others = new ArrayList<Map<Bytes, Reply>>();
      for (int column = 1; column < keys().size(); column++) {
        others.add(keys().get(column).members(replies.next()));
      }
      for (Map.Entry<Bytes, Reply> field : first.entrySet()) {
        var values = new ArrayList<Reply>(keys().size());
        values.add(field.getValue());
        for (Map<Bytes, Reply> column : others) {
          values.add(column.getOrDefault(field.getKey(), Reply.ABSENT));
        }
        V value = sample.decode(values);
        if (value != null) {
          rows.put(keyOf.apply(field.getKey()), value);
        }
      }
      return rows;
    }
  }

  // Classes, because making a lambda that captures is slow until it is optimised.
  private record Decoder<V>(Function<byte[], V> codec) implements Function<List<Reply>, V> {
    @Override
    public V apply(List<Reply> values) {
      return codec.apply(values.getFirst().bytes());
    }
  }

  private record Encoder<V>(Function<V, byte[]> codec) implements Function<V, List<?>> {
    @Override
    public List<?> apply(V value) {
      return List.of(codec.apply(value));
    }
  }

  String key(String name) {
    return prefix.isEmpty() ? name : prefix + name;
  }

  /** Ours alone. The name matches none of the patterns that JuiceFS scans. */
  String receipts(long session) {
    return key("ack" + session);
  }

  @SuppressWarnings("unchecked") // Each case gives the place of its own key's type.
  <V> Place<V> place(Key<V> key) {
    return (Place<V>) placeOfAny(key);
  }

  private Place<?> placeOfAny(Key<?> key) {
    return switch (key) {
      case Key.Inode(long inode) -> binary(string("i" + inode), Codecs::attr, Codecs::encode);
      case Key.Edge(long parent, Bytes name) ->
          binary(hash("d" + parent, name), Codecs::entry, Codecs::encode);
      case Key.Chunk(long inode, int index) ->
          binary(
              cell(Cell.Kind.LIST, "c" + inode + "_" + index, Bytes.EMPTY),
              Codecs::slices,
              Codecs::encodeSlices);
      case Key.SettingJson() -> text(string("setting"));
      case Key.Count(Counter counter) -> number(string(name(counter)), 0);
      case Key.Symlink(long inode) -> binary(string("s" + inode), Bytes::wrap, Bytes::array);
      case Key.Xattr(long inode, Bytes name) ->
          binary(hash("x" + inode, name), Bytes::wrap, Bytes::array);
      case Key.Links(long inode, long parent) -> number(hash("p" + inode, parent), 0);
      case Key.Flock(long inode, LockOwner owner) ->
          binary(
              hash("lockf" + inode, name(owner)),
              bytes -> bytes[0] == 'R' ? LockMode.READ : LockMode.WRITE,
              mode -> Command.bytes(mode == LockMode.READ ? "R" : "W"));
      case Key.Plock(long inode, LockOwner owner) ->
          binary(hash("lockp" + inode, name(owner)), Codecs::rangeLocks, Codecs::encodeRangeLocks);
      case Key.Locked(long session, long inode, boolean posix) ->
          member("locked" + session, key((posix ? "lockp" : "lockf") + inode));
      case Key.Sustained(long session, long inode) -> member("session" + session, inode);
      case Key.SessionExpiry(long session) -> score("allSessions", session);
      case Key.SessionInfo(long session) -> text(hash("sessionInfos", session));
      case Key.DeletedFile(long inode, long length) -> score("delfiles", inode + ":" + length);
      case Key.References(StoredSlice slice) ->
          number(hash("sliceRef", "k" + slice.id() + "_" + slice.sizeBytes()), 1);
      case Key.DelayedSlices(long id, long time) ->
          binary(
              hash("delSlices", id + "_" + time), Codecs::storedSlices, Codecs::encodeStoredSlices);
      case Key.Detached(long inode) -> score("detachedNodes", inode);
      case Key.DirStat(long inode) ->
          new Place<Usage>(
              List.of(
                  hash("dirUsedSpace", inode),
                  hash("dirUsedInodes", inode),
                  hash("dirDataLength", inode)),
              values ->
                  new Usage(values.get(2).number(), values.get(0).number(), values.get(1).number()),
              usage -> List.of(usage.space(), usage.inodes(), usage.length()));
      case Key.QuotaLimits(QuotaId quota) ->
          binary(hash(name(quota.kind()), quota.id()), Codecs::limits, Codecs::encode);
      case Key.QuotaUsage(QuotaId quota) ->
          new Place<Usage>(
              List.of(
                  hash(name(quota.kind()) + "UsedSpace", quota.id()),
                  hash(name(quota.kind()) + "UsedInodes", quota.id())),
              values -> new Usage(0, values.get(0).number(), values.get(1).number()),
              usage -> List.of(usage.space(), usage.inodes()));
      case Key.AclRule(int id) -> binary(hash("acl", id), Codecs::acl, Codecs::encode);
      case Key.Note(String topic, String name) -> text(hash("note:" + topic, name));
      case Key.LogLine _ ->
          throw new IllegalArgumentException("changelog lines are read by a scan");
    };
  }

  @SuppressWarnings("unchecked") // Each case gives its own group's type of key.
  <K extends Key<V>, V> Members<K, V> members(Group<K, V> group) {
    Function<Bytes, ? extends Key<?>> keyOf =
        switch ((Group<?, ?>) group) {
          case Group.Entries(long parent) -> name -> new Key.Edge(parent, name);
          case Group.Xattrs(long inode) -> name -> new Key.Xattr(inode, name);
          case Group.Parents(long inode) -> field -> new Key.Links(inode, part(field, 0));
          case Group.Flocks(long inode) -> field -> new Key.Flock(inode, owner(field));
          case Group.Plocks(long inode) -> field -> new Key.Plock(inode, owner(field));
          case Group.LockedBy(long session) ->
              field ->
                  new Key.Locked(
                      session,
                      Long.parseLong(field.toString().replaceFirst(".*lock[fp]", "")),
                      field.toString().contains("lockp"));
          case Group.SustainedBy(long session) ->
              field -> new Key.Sustained(session, part(field, 0));
          case Group.Sessions() -> field -> new Key.SessionExpiry(part(field, 0));
          case Group.DeletedFiles() -> field -> new Key.DeletedFile(part(field, 0), part(field, 1));
          case Group.DetachedNodes() -> field -> new Key.Detached(part(field, 0));
          case Group.QuotaLimits(QuotaId.Kind kind) ->
              field -> new Key.QuotaLimits(new QuotaId(kind, part(field, 0)));
          case Group.QuotaUsages(QuotaId.Kind kind) ->
              field -> new Key.QuotaUsage(new QuotaId(kind, part(field, 0)));
          case Group.AclRules() -> field -> new Key.AclRule((int) part(field, 0));
          case Group.Notes(String topic) -> field -> new Key.Note(topic, field.toString());
          case Group.AllReferences() ->
              field -> new Key.References(new StoredSlice(part(field, 0), (int) part(field, 1)));
          case Group.AllDelayedSlices() ->
              field -> new Key.DelayedSlices(part(field, 0), part(field, 1));
          case Group.AllDirStats() -> field -> new Key.DirStat(part(field, 0));
          case Group.AllInodes _, Group.AllChunks _, Group.AllChunksOf _, Group.AllLogLines _ ->
              throw new IllegalArgumentException(group + " can only be scanned");
        };
    // Any member's place names the group's keys.
    Bytes sample = Bytes.of(group instanceof Group.LockedBy ? "lockf0" : "0_0");
    return new Members<>((Place<V>) placeOfAny(keyOf.apply(sample)), (Function<Bytes, K>) keyOf);
  }

  /** Whether a key is {@code i<inode>} or {@code d<inode>}. */
  boolean isInodeOrDirectory(String key) {
    int at = prefix.length();
    return isNumber(key, at + 1, key.length(), 19)
        && key.startsWith(prefix)
        && (key.charAt(at) == 'i' || key.charAt(at) == 'd');
  }

  boolean isDirectory(String key) {
    return key.startsWith("d", prefix.length()) && isInodeOrDirectory(key);
  }

  /** The inode or chunk that a key holds, or null for any other key. */
  @Nullable Key<?> recordAt(String key) {
    int from = prefix.length() + 1;
    int bar = key.indexOf('_', from);
    if (key.startsWith("i", from - 1) && isNumber(key, from, key.length(), 19)) {
      return new Key.Inode(Long.parseLong(key, from, key.length(), 10));
    }
    return key.startsWith("c", from - 1)
            && isNumber(key, from, bar, 19)
            && isNumber(key, bar + 1, key.length(), 10)
        ? new Key.Chunk(
            Long.parseLong(key, from, bar, 10),
            (int) Long.parseLong(key, bar + 1, key.length(), 10))
        : null;
  }

  private static boolean isNumber(String text, int from, int to, int mostDigits) {
    boolean fits = to > from && to - from <= mostDigits;
    for (int at = from; fits && at < to; at++) {
      fits = text.charAt(at) >= '0' && text.charAt(at) <= '9';
    }
    return fits;
  }

  /** One of the numbers in a field such as {@code 7}, {@code 7:100} or {@code k7_100}. */
  private static long part(Bytes field, int index) {
    String text = field.toString().replace(':', '_');
    return Long.parseLong(text.substring(text.startsWith("k") ? 1 : 0).split("_", -1)[index]);
  }

  private static LockOwner owner(Bytes field) {
    String[] parts = field.toString().split("_", 2);
    return new LockOwner(Long.parseLong(parts[0]), Long.parseUnsignedLong(parts[1], 16));
  }

  private static String name(LockOwner owner) {
    return owner.session() + "_" + OWNER_DIGITS.toHexDigits(owner.token());
  }

  private static String name(QuotaId.Kind kind) {
    return switch (kind) {
      case DIRECTORY -> "dirQuota";
      case USER -> "userQuota";
      case GROUP -> "groupQuota";
    };
  }

  private static String name(Counter counter) {
    return switch (counter) {
      case INODE -> "nextinode";
      case SLICE -> "nextchunk";
      case SESSION -> "nextsession";
      case TRASH -> "nextTrash";
      case USED_SPACE -> "usedSpace";
      case USED_INODES -> "totalInodes";
      case SESSION_CLEANUP -> "lastCleanupSessions";
      case FILE_CLEANUP -> "lastCleanupFiles";
      case SLICE_CLEANUP -> "nextCleanupSlices";
      case TRASH_CLEANUP -> "lastCleanupTrash";
      case CHANGELOG_CLEANUP -> "lastCleanupChangelog";
    };
  }

  private Cell cell(Cell.Kind kind, String name, Object field) {
    return new Cell(kind, key(name), Bytes.wrap(Command.bytes(field)));
  }

  private Cell string(String name) {
    return cell(Cell.Kind.STRING, name, Bytes.EMPTY);
  }

  private Cell hash(String name, Object field) {
    return cell(Cell.Kind.HASH, name, field);
  }

  private Place<Boolean> member(String name, Object member) {
    return new Place<>(List.of(cell(Cell.Kind.SET, name, member)), _ -> true, _ -> List.of(1));
  }

  private Place<Long> score(String name, Object member) {
    return new Place<>(
        List.of(cell(Cell.Kind.SORTED_SET, name, member)),
        values -> values.getFirst().score(),
        List::of);
  }

  /** A number that is stored less {@code bias}. */
  private static Place<Long> number(Cell cell, long bias) {
    return new Place<>(
        List.of(cell), values -> values.getFirst().number() + bias, value -> List.of(value - bias));
  }

  private static Place<String> text(Cell cell) {
    return new Place<>(List.of(cell), values -> values.getFirst().text(), List::of);
  }

  private static <V> Place<V> binary(
      Cell cell, Function<byte[], V> decoder, Function<V, byte[]> encoder) {
    return new Place<>(List.of(cell), new Decoder<>(decoder), new Encoder<>(encoder));
  }

  /** The cells that answer a query, in the order in which {@link #decode} takes their replies. */
  List<Cell> cells(Query<?> query) {
    return query instanceof Key<?> key ? place(key).cells() : members((Group<?, ?>) query).keys();
  }

  /** Takes a query's replies from the iterator, and adds its answer. */
  void decode(Query<?> query, Iterator<Reply> replies, Values into) {
    if (query instanceof Key<?> key) {
      decodeKey(key, replies, into);
    } else {
      decodeGroup((Group<?, ?>) query, replies, into);
    }
  }

  private <V> void decodeKey(Key<V> key, Iterator<Reply> replies, Values into) {
    into.put(key, place(key).take(replies));
  }

  private <K extends Key<V>, V> void decodeGroup(
      Group<K, V> group, Iterator<Reply> replies, Values into) {
    into.put(group, members(group).take(replies));
  }
}
