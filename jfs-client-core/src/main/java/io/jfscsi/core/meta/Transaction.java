package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.AttrField;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Slice;
import io.jfscsi.core.meta.record.Time;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a mutation. Whatever it reads, from the cache or the engine, becomes a check of
 * its commit; it sees its own writes.
 */
final class Transaction {
  /** What permissions and inheritance depend on. Times and nlink change with every entry. */
  private static final Set<AttrField> DIRECTORY_FIELDS =
      EnumSet.of(
          AttrField.FLAGS,
          AttrField.MODE,
          AttrField.UID,
          AttrField.GID,
          AttrField.PARENT,
          AttrField.TAIL);

  private static final Set<AttrField> CHANGE_TIMES = EnumSet.of(AttrField.MTIME, AttrField.CTIME);

  final Time now = Time.now();
  final Ledger ledger = new Ledger();
  final boolean bulk;

  private final Records records;
  private final RecordCache cache;
  private final boolean logging;

  private final Values fresh;
  private final Values seen = new Values();
  private final Values written = new Values();
  private final Map<Query<?>, Check> checks = new LinkedHashMap<>();
  private final List<Write> writes = new ArrayList<>();
  private final Map<Long, Touch> touched = new LinkedHashMap<>();
  private final List<String> log = new ArrayList<>();
  private final List<Consumer<Outcome.Applied>> onApplied = new ArrayList<>();
  private final List<Runnable> onEnd = new ArrayList<>();
  private boolean guessed;

  private record Touch(Attr attr, int nlinkDelta) {}

  /**
   * {@code fresh} holds what the engine has answered since the call began, over all its attempts. A
   * {@code bulk} transaction goes past the cache, which a whole tree would only flush.
   */
  Transaction(Records records, RecordCache cache, Values fresh, boolean logging, boolean bulk) {
    this.bulk = bulk;
    this.records = records;
    this.cache = cache;
    this.fresh = fresh;
    this.logging = logging;
  }

  /** Fetches, in one round trip, those of the records that are not at hand. */
  void need(Collection<? extends Query<?>> queries) throws FsException {
    Set<Query<?>> missing = null;
    for (Query<?> query : queries) {
      if (!isAtHand(query)) {
        missing = missing == null ? new LinkedHashSet<>() : missing;
        missing.add(query);
      }
    }
    if (missing != null) {
      fetch(missing);
    }
  }

  private void fetch(Collection<? extends Query<?>> queries) throws FsException {
    fresh.putAll(bulk ? records.fetchPastCache(queries) : records.fetch(queries));
  }

  void need(Query<?>... queries) throws FsException {
    need(Arrays.asList(queries));
  }

  /** As {@link #need}, but past the cache: for a large commit, where a wrong guess costs more. */
  void refresh(Collection<? extends Query<?>> queries) throws FsException {
    fetch(queries.stream().filter(query -> !fresh.has(query)).toList());
  }

  private boolean isAtHand(Query<?> query) {
    return seen.has(query) || fresh.has(query) || (!bulk && cache.get(query) != null);
  }

  /** Reads without a check: for records that only change together with one that is checked. */
  <V> @Nullable V peek(Query<V> query) throws FsException {
    if (written.has(query)) {
      return written.get(query);
    }
    if (!seen.has(query)) {
      RecordCache.Held held = bulk || fresh.has(query) ? null : cache.get(query);
      if (held != null) {
        @SuppressWarnings("unchecked") // The cache is filled from typed Values alone.
        V value = (V) held.value();
        guessed = true;
        seen.put(query, value);
      } else {
        if (!fresh.has(query)) {
          fetch(List.of(query));
        }
        seen.put(query, fresh.get(query));
      }
    }
    return seen.get(query);
  }

  <K extends Key<V>, V> Map<K, V> peekMembers(Group<K, V> group) throws FsException {
    Map<K, V> members = peek(group);
    return members == null ? Map.of() : members;
  }

  <V> @Nullable V read(Query<V> query) throws FsException {
    V value = peek(query);
    if (!written.has(query)) {
      checks.put(query, new Check.Equal<>(query, value));
    }
    return value;
  }

  /** Reads, but rather than ask the engine takes the record to have its likeliest value. */
  <V> @Nullable V assume(Query<V> query, @Nullable V likely) throws FsException {
    if (!isAtHand(query)) {
      guessed = true;
      seen.put(query, likely);
    }
    return read(query);
  }

  /** What the engine has answered during this call, or else the given value. Adds no check. */
  <V> @Nullable V confirmed(Query<V> query, V otherwise) {
    return fresh.has(query) ? fresh.get(query) : otherwise;
  }

  Attr inode(long inode) throws FsException {
    Attr attr = read(new Key.Inode(inode));
    if (attr == null) {
      throw Records.gone(inode);
    }
    return attr;
  }

  /** An inode of which only some fields matter, so that changes to the others are no conflict. */
  Attr inode(long inode, Set<AttrField> fields) throws FsException {
    var key = new Key.Inode(inode);
    Attr attr = peek(key);
    if (attr == null) {
      return inode(inode);
    }
    Check check = checks.get(key);
    Set<AttrField> checked = check instanceof Check.Matches earlier ? earlier.fields() : null;
    if (!written.has(key)
        && !(check instanceof Check.Equal<?>)
        && (checked == null || !checked.containsAll(fields))) {
      var all = EnumSet.noneOf(AttrField.class);
      all.addAll(fields);
      if (checked != null) {
        all.addAll(checked);
      }
      checks.put(key, new Check.Matches(key, all, attr));
    }
    return attr;
  }

  Attr directory(long inode) throws FsException {
    Attr attr = inode(inode, DIRECTORY_FIELDS);
    if (!attr.isDirectory()) {
      throw new FsException(Errno.ENOTDIR, "inode " + inode + " is not a directory");
    }
    return attr;
  }

  List<Slice> chunk(Key.Chunk key) throws FsException {
    List<Slice> slices = read(key);
    return slices == null ? List.of() : slices;
  }

  void requireEmpty(long directory) throws FsException {
    var entries = new Group.Entries(directory);
    if (!fresh.members(entries).isEmpty()) {
      throw new FsException(Errno.ENOTEMPTY, "the directory is not empty");
    }
    check(new Check.Empty(entries));
  }

  void check(Check check) {
    guessed = true;
    checks.put(check.query(), check);
  }

  <V> void put(Key<V> key, V value) {
    written.put(key, value);
    writes.add(new Write.Put<>(key, value));
  }

  void delete(Key<?> key) {
    written.put(key, null);
    writes.add(new Write.Delete(key));
  }

  /** Adds a write whose effect this attempt does not read back. */
  void write(Write write) {
    writes.add(write);
  }

  /** Marks a directory's entries as changed. Trash directories keep their attributes. */
  void touch(long directory, Attr attr, int nlinkDelta) {
    if (!Inodes.isTrash(directory)) {
      Touch earlier = touched.get(directory);
      touched.put(
          directory, new Touch(attr, nlinkDelta + (earlier == null ? 0 : earlier.nlinkDelta())));
    }
  }

  void log(Supplier<String> operation) {
    if (logging) {
      log.add(operation.get());
    }
  }

  void onApplied(Consumer<Outcome.Applied> action) {
    onApplied.add(action);
  }

  /** Runs when the attempt is over, whatever became of it. */
  void onEnd(Runnable action) {
    onEnd.add(action);
  }

  /** Whether anything that it rests on has not been confirmed by the engine. */
  boolean hasGuessed() {
    return guessed;
  }

  Set<Long> touchedDirectories() {
    return touched.keySet();
  }

  List<Check> checks() {
    return List.copyOf(checks.values());
  }

  List<Write> writes(long session, long sequence) {
    var all = new ArrayList<>(writes);
    touched.forEach((directory, touch) ->
        all.add(
            new Write.Patch(
                new Key.Inode(directory),
                CHANGE_TIMES,
                touch.attr().edit().mtime(now).ctime(now).build(),
                touch.nlinkDelta())));
    ledger.addTo(all);
    for (String operation : log) {
      all.add(new Write.Log(Changelog.line(now, operation, session, sequence)));
    }
    return all;
  }

  boolean changesNothing() {
    return writes.isEmpty() && touched.isEmpty();
  }

  /** Brings the cache up to date with a commit of these writes that was sent at {@code askedAt}. */
  void applied(List<Write> sent, Outcome.Applied outcome, long askedAt) {
    if (bulk) {
      written.putAll(outcome.results());
      cache.storeSparingly(written, askedAt);
    } else {
      var known = new Values();
      for (Check check : checks.values()) {
        if (check instanceof Check.Equal<?> equal) {
          confirm(known, equal);
        }
      }
      known.putAll(written);
      known.putAll(outcome.results());
      cache.store(known, askedAt);
    }
    for (Write write : sent) {
      Key<?> key = changedKey(write);
      if (key != null && !written.has(key) && !outcome.results().has(key)) {
        if (bulk) {
          cache.doubtSparingly(key);
        } else {
          cache.doubt(key);
        }
      }
    }
    onApplied.forEach(action -> action.accept(outcome));
  }

  private static <V> void confirm(Values known, Check.Equal<V> check) {
    known.put(check.query(), check.value());
  }

  /** The commit's fate is unknown, and so is the value of all that it wrote. */
  void lost(List<Write> sent) {
    written.queries().forEach(cache::doubt);
    sent.stream().map(Transaction::changedKey).filter(Objects::nonNull).forEach(cache::doubt);
  }

  private static @Nullable Key<?> changedKey(Write write) {
    return switch (write) {
      case Write.Patch patch -> patch.key();
      case Write.Append append -> append.key();
      case Write.ReplacePrefix replace -> replace.key();
      default -> null;
    };
  }

  void end() {
    onEnd.forEach(Runnable::run);
  }

  /**
   * What was only peeked at goes with a checked record, which the next attempt may find changed.
   */
  void forgetUnchecked() {
    for (Query<?> query : seen.queries()) {
      if (!checks.containsKey(query) && !RecordCache.keeps(query)) {
        fresh.remove(query);
      }
    }
  }
}
