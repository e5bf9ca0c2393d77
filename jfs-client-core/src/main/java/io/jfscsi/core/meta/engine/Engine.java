package io.jfscsi.core.meta.engine;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.record.Acl;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A store of typed records. Safe for many threads. Every call rides out an outage for the engine's
 * retry budget and then fails with EIO; only then is a commit's fate unknown. A full engine gives
 * ENOSPC, but not for a commit that deletes an edge, an inode or a chunk.
 */
public interface Engine extends AutoCloseable {
  /**
   * Answers the queries in one round trip where it can, each no older than the call. An inode and
   * its chunks that are asked for together are from one instant; other answers need not be.
   */
  Values read(Collection<? extends Query<?>> queries) throws FsException;

  /** As {@link #read}, for answers that no cache keeps: the watcher need not hear of changes. */
  default Values readUnwatched(Collection<? extends Query<?>> queries) throws FsException {
    return read(queries);
  }

  /**
   * About {@code limit} records of a group from a cursor, which is {@link Bytes#EMPTY} at the
   * start. A record that exists throughout a scan appears in it; rarely, more than once.
   */
  <K extends Key<V>, V> Page<K, V> scan(Group<K, V> group, Bytes cursor, int limit)
      throws FsException;

  Outcome commit(Commit commit) throws FsException;

  /** Takes {@code count} ids of a counter and returns the last. A lost reply leaves a gap. */
  long takeIds(Counter counter, long count) throws FsException;

  /** Stores a rule and takes its id in one step. */
  int addAcl(Acl rule) throws FsException;

  /**
   * Fences all lower epochs of a session, and returns for each lane the sequence of the last commit
   * that was applied there.
   */
  Map<Integer, Long> fence(long session, int epoch) throws FsException;

  /** Keeps a session's receipts for at least this long from now. Zero drops them. */
  void keepReceipts(long session, Duration time) throws FsException;

  /**
   * Names the server process that answered last, without asking it. When the name changes,
   * acknowledged commits may have been lost. It is empty for an engine that loses none.
   */
  String incarnation();

  /**
   * Starts reporting changes to the engine's only user. An engine that cannot never calls {@link
   * Watcher#trusted}.
   */
  void watch(Watcher watcher);

  /** Whether the database holds nothing at all, of a volume or of anything else. */
  boolean isEmpty() throws FsException;

  /** Creates whatever tables and rows the engine needs before its first write. Safe to repeat. */
  void prepare() throws FsException;

  /** Deletes all of the volume's records, the setting last, so that it can be repeated. */
  void destroy() throws FsException;

  /** The engine's address, without secrets. */
  String address();

  @Override
  void close();

  default <V> @Nullable V get(Query<V> query) throws FsException {
    return read(List.of(query)).get(query);
  }

  /** Reads a small group whole. */
  default <K extends Key<V>, V> Map<K, V> members(Group<K, V> group) throws FsException {
    return read(List.of(group)).members(group);
  }

  /** Scans a whole group, a page at a time. */
  default <K extends Key<V>, V> void forEachPage(Group<K, V> group, PageVisitor<K, V> visitor)
      throws FsException {
    for (Bytes cursor = Bytes.EMPTY; cursor != null; ) {
      Page<K, V> page = scan(group, cursor, 1000);
      visitor.visit(page.rows());
      cursor = page.next();
    }
  }

  interface PageVisitor<K, V> {
    void visit(Map<K, V> rows) throws FsException;
  }
}
