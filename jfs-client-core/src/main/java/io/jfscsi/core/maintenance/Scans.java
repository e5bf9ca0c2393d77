package io.jfscsi.core.maintenance;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.record.Time;
import io.jfscsi.core.threads.Background;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Reads of whole groups, in larger steps than a client's everyday ones. */
final class Scans {
  private static final int PAGE = 4000;

  private Scans() {}

  static <K extends Key<V>, V> void forEachPage(
      Engine engine, Group<K, V> group, Engine.PageVisitor<K, V> visitor) throws FsException {
    Page<K, V> page = engine.scan(group, Bytes.EMPTY, PAGE);
    if (page.next() != null) {
      // The server works on the next page while this one is visited.
      try (var ahead = new Background(1)) {
        while (page.next() instanceof Bytes cursor) {
          var next = ahead.start(() -> engine.scan(group, cursor, PAGE));
          visitor.visit(page.rows());
          page = next.join();
        }
      }
    }
    visitor.visit(page.rows());
  }

  static <K extends Key<V>, V> void forEach(
      Engine engine, Group<K, V> group, BiConsumer<K, V> visitor) throws FsException {
    forEachPage(engine, group, rows -> rows.forEach(visitor));
  }

  static long count(Engine engine, Counter counter) throws FsException {
    return Objects.requireNonNullElse(engine.get(new Key.Count(counter)), 0L);
  }

  /** The ids of the sessions that have not expired. */
  static List<Long> liveSessions(Engine engine) throws FsException {
    long now = Time.now().seconds();
    return engine.members(new Group.Sessions()).entrySet().stream()
        .filter(session -> session.getValue() >= now)
        .map(session -> session.getKey().session())
        .sorted()
        .toList();
  }
}
