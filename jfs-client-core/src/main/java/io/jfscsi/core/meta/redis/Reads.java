package io.jfscsi.core.meta.redis;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Answers queries and scans with plain commands. */
record Reads(Link link, Layout layout, Tracking tracking) {
  private static final int MAX_TRIES = 100;

  /** Gives the number of the first line that it returns, and the lines after a version. */
  private static final String LOG_PAGE =
      """
      local before = (redis.call('GET', KEYS[2]) or 0) - redis.call('LLEN', KEYS[1])
      local from = math.max(0, ARGV[1] - before)
      return {before + from + 1, redis.call('LRANGE', KEYS[1], from, from + ARGV[2] - 1)}\
      """;

  Values read(Collection<? extends Query<?>> queries) throws FsException {
    return read(
        queries,
        queries.stream()
            .anyMatch(query -> query instanceof Key.Inode || query instanceof Key.Edge));
  }

  @SuppressWarnings("unchecked") // Each answer is decoded by its own query's place.
  Values read(Collection<? extends Query<?>> queries, boolean tracked) throws FsException {
    var commands = new ArrayList<Command>(queries.size());
    var decoders = new ArrayList<Object>(queries.size());
    boolean chunks = false;
    boolean inodes = false;
    for (Query<?> query : queries) {
      chunks |= query instanceof Key.Chunk;
      inodes |= query instanceof Key.Inode;
      if (query instanceof Key<?> key) {
        Place<?> place = layout.place(key);
        decoders.add(place);
        for (Cell cell : place.cells()) {
          commands.add(cell.read());
        }
      } else {
        Layout.Members<?, ?> members = layout.members((Group<?, ?>) query);
        decoders.add(members);
        for (Cell cell : members.keys()) {
          commands.add(cell.readAll());
        }
      }
    }
    // An inode is read before and after its chunks. MULTI would do, but a full server refuses it.
    Iterator<Reply> replies = send(commands, chunks && inodes, tracked).iterator();
    var values = new Values(queries.size());
    int next = 0;
    for (Query<?> query : queries) {
      Object decoder = decoders.get(next++);
      values.put(
          (Query<Object>) query,
          decoder instanceof Place<?> place
              ? place.take(replies)
              : ((Layout.Members<?, ?>) decoder).take(replies));
    }
    return values;
  }

  /** Sends all GETs as one MGET, then the other commands, and if {@code guarded} the MGET again. */
  private List<Reply> send(List<Command> commands, boolean guarded, boolean tracked)
      throws FsException {
    if (commands.size() <= 1) {
      return commands.isEmpty() ? List.of() : send(commands, tracked);
    }
    var batch = new ArrayList<Command>();
    var strings = new ArrayList<Object>();
    for (Command command : commands) {
      if (command.name().equals("GET")) {
        strings.add(command.arguments().getFirst());
      } else {
        batch.add(command);
      }
    }
    if (!strings.isEmpty()) {
      batch.addFirst(new Command("MGET", strings));
    }
    if (guarded) {
      batch.add(batch.getFirst());
    }
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      List<Reply> answers = send(batch, tracked);
      if (!guarded || answers.getFirst().listsSameBytes(answers.getLast())) {
        Iterator<Reply> others = answers.iterator();
        Iterator<Reply> got =
            strings.isEmpty() ? Collections.emptyIterator() : others.next().list().iterator();
        var replies = new ArrayList<Reply>(commands.size());
        for (Command command : commands) {
          replies.add(command.name().equals("GET") ? got.next() : others.next());
        }
        return replies;
      }
    }
    throw new FsException(Errno.EIO, "a file kept changing while its records were read");
  }

  private List<Reply> send(List<Command> commands, boolean tracked) throws FsException {
    return tracked ? tracking.read(commands) : link.send(commands);
  }

  @SuppressWarnings("unchecked") // Each case gives rows of its own group's type.
  <K extends Key<V>, V> Page<K, V> scan(Group<K, V> group, Bytes cursor, int limit)
      throws FsException {

    return (Page<K, V>)
        switch ((Group<?, ?>) group) {
          case Group.AllInodes() -> scanKeys("i[0-9]*", cursor, limit);
          case Group.AllChunks() -> scanKeys("c[0-9]*", cursor, limit);
          case Group.AllChunksOf(long inode) ->
              scanKeys("c" + inode + "_*", cursor, Math.max(limit, 10_000));
          case Group.AllLogLines(long after) ->
              scanLog(cursor.length() == 0 ? after : cursor, limit);
          default -> scanMembers(group, cursor, limit);
        };
  }

  private <K extends Key<V>, V> Page<K, V> scanMembers(Group<K, V> group, Bytes cursor, int limit)
      throws FsException {
    Layout.Members<K, V> members = layout.members(group);
    Cell first = members.keys().getFirst();
    Step step =
        step(cursor, from -> List.of(first.scan(from, limit)), group instanceof Group.Entries);
    if (members.keys().size() > 1) {
      return new Page<>(
          present(first.members(step.found()).keySet().stream().map(members.keyOf()).toList()),
          step.next());
    }
    return new Page<>(members.take(List.of(step.found()).iterator()), step.next());
  }

  @SuppressWarnings("unchecked") // The rows go back to the type of the group that was asked for.
  private Page<?, ?> scanKeys(String pattern, Bytes cursor, int limit) throws FsException {
    Step step = keys(pattern, cursor, limit);
    var keys = new ArrayList<Key<Object>>();
    for (Reply name : step.found().list()) {
      Key<?> key = layout.recordAt(name.text());
      if (key != null) {
        keys.add((Key<Object>) key);
      }
    }
    return new Page<>(present(keys), step.next());
  }

  private Page<?, ?> scanLog(Object after, int limit) throws FsException {
    List<Reply> page =
        link.send(
                Command.of(
                    "EVAL",
                    LOG_PAGE,
                    2,
                    layout.key("txnLog"),
                    layout.key("txnLastLog"),
                    after,
                    limit))
            .list();
    long version = page.get(0).number();
    var rows = new LinkedHashMap<Key.LogLine, String>();
    for (Reply line : page.get(1).list()) {
      rows.put(new Key.LogLine(version++), line.text());
    }
    return new Page<>(rows, rows.size() < limit ? null : Bytes.of(Long.toString(version - 1)));
  }

  private <K extends Key<V>, V> Map<K, V> present(List<K> keys) throws FsException {
    Values values = read(keys, false);
    Map<K, V> rows = LinkedHashMap.newLinkedHashMap(keys.size());
    for (K key : keys) {
      V value = values.get(key);
      if (value != null) {
        rows.put(key, value);
      }
    }
    return rows;
  }

  /** What one call of a scan found, and the cursor of the next. */
  record Step(Reply found, @Nullable Bytes next) {}

  Step keys(String pattern, Bytes cursor, int limit) throws FsException {
    // SCAN names no key, so a cluster node that has lost the slot would answer with nothing.
    return step(
        cursor,
        from ->
            List.of(
                Command.of("SCAN", from, "MATCH", layout.key(pattern), "COUNT", limit),
                Command.of("EXISTS", layout.key("setting"))),
        false);
  }

  /** A cursor means something only to the process that gave it; on another the scan starts over. */
  private Step step(Bytes cursor, Function<String, List<Command>> scan, boolean tracked)
      throws FsException {
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      String server = link.server().runId();
      String mark = Integer.toHexString(server.hashCode()) + ":";
      String given = cursor.toString();
      List<Reply> page =
          send(scan.apply(given.startsWith(mark) ? given.substring(mark.length()) : "0"), tracked)
              .getFirst()
              .list();
      if (link.server().runId().equals(server)) {
        String next = page.getFirst().text();
        return new Step(page.getLast(), next.equals("0") ? null : Bytes.of(mark + next));
      }
    }
    throw new FsException(Errno.EIO, "the server kept changing during a scan");
  }
}
