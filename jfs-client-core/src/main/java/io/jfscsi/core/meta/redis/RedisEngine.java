package io.jfscsi.core.meta.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Page;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.engine.Watcher;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Codecs;
import java.nio.BufferUnderflowException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Records in one Redis database, or in one slot of a cluster. */
public final class RedisEngine implements Engine {
  /** It returns text, which Lua does not round. */
  private static final String TAKE_IDS =
      """
      redis.call('DEL', KEYS[2]) -- so that a full server admits the rest
      redis.call('INCRBY', KEYS[1], ARGV[1])
      return redis.call('GET', KEYS[1])\
      """;

  private static final String ADD_NUMBERED =
      """
      local id = redis.call('INCR', KEYS[1])
      redis.call('HSET', KEYS[2], id, ARGV[1])
      return id\
      """;

  /** Raises the epoch and the time to live to at least the given ones, and returns the receipts. */
  private static final String RAISE =
      """
      redis.call('HDEL', KEYS[1], 'none') -- so that a full server admits the rest
      if (redis.call('HGET', KEYS[1], 'epoch') or -1) + 0 < ARGV[1] + 0 then
        redis.call('HSET', KEYS[1], 'epoch', ARGV[1])
      end
      if redis.call('PTTL', KEYS[1]) < ARGV[2] + 0 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
      return ARGV[1] == '0' and {} or redis.call('HGETALL', KEYS[1])\
      """;

  private final RedisUrl url;
  private final Link link;
  private final Layout layout;
  private final Tracking tracking;
  private final Reads reads;
  private final Commits commits;

  private RedisEngine(RedisUrl url, Link link) {
    this.url = url;
    this.link = link;
    layout = new Layout(link.server().prefix());
    tracking = new Tracking(link, layout);
    reads = new Reads(link, layout, tracking);
    commits = new Commits(link, layout, tracking);
    if (!url.master().isEmpty()) {
      Subscription.start("follow failovers", link, new Failovers(link.dialer()));
    }
  }

  public static Engine open(String text, EngineOptions options) throws FsException {
    RedisUrl url = RedisUrl.parse(text, options);
    return new RedisEngine(url, new Link(url, options));
  }

  @Override
  public Values read(Collection<? extends Query<?>> queries) throws FsException {
    return decoding(() -> reads.read(queries));
  }

  @Override
  public Values readUnwatched(Collection<? extends Query<?>> queries) throws FsException {
    return decoding(() -> reads.read(queries, false));
  }

  @Override
  public <K extends Key<V>, V> Page<K, V> scan(Group<K, V> group, Bytes cursor, int limit)
      throws FsException {
    return decoding(() -> reads.scan(group, cursor, limit));
  }

  @Override
  public Outcome commit(Commit commit) throws FsException {
    return decoding(() -> commits.commit(commit));
  }

  private interface Decoding<T> {
    T run() throws FsException;
  }

  private <T> T decoding(Decoding<T> work) throws FsException {
    try {
      return work.run();
    } catch (IllegalArgumentException | BufferUnderflowException | IndexOutOfBoundsException e) {
      throw new FsException(Errno.EIO, url + " holds a damaged record: " + e, e);
    }
  }

  @Override
  public long takeIds(Counter counter, long count) throws FsException {
    String key = layout.cells(new Key.Count(counter)).getFirst().key();
    return link.send(Command.of("EVAL", TAKE_IDS, 2, key, layout.receipts(0), count)).number();
  }

  @Override
  public int addAcl(Acl rule) throws FsException {
    return (int)
        link.send(
                Command.of(
                    "EVAL",
                    ADD_NUMBERED,
                    2,
                    layout.key("aclMaxId"),
                    layout.key("acl"),
                    Codecs.encode(rule)))
            .number();
  }

  @Override
  public Map<Integer, Long> fence(long session, int epoch) throws FsException {
    var applied = new HashMap<Integer, Long>();
    for (Iterator<Reply> fields = raise(session, epoch, Duration.ofHours(1)).list().iterator();
        fields.hasNext(); ) {
      String name = fields.next().text();
      long sequence = fields.next().number();
      if (Character.isDigit(name.charAt(0))) {
        applied.put(Integer.parseInt(name), sequence);
      }
    }
    return applied;
  }

  @Override
  public void keepReceipts(long session, Duration time) throws FsException {
    if (time.isZero()) {
      link.send(Command.of("DEL", layout.receipts(session)));
    } else {
      raise(session, 0, time);
    }
  }

  private Reply raise(long session, int epoch, Duration time) throws FsException {
    return link.send(
        Command.of("EVAL", RAISE, 1, layout.receipts(session), epoch, time.toMillis()));
  }

  @Override
  public String incarnation() {
    return link.server().runId();
  }

  @Override
  public void watch(Watcher watcher) {
    tracking.start(watcher);
  }

  @Override
  public boolean isEmpty() throws FsException {
    var found = new AtomicBoolean();
    scanKeys(_ -> !found.compareAndSet(false, true));
    return !found.get();
  }

  @Override
  public void prepare() {}

  @Override
  public void destroy() throws FsException {
    // Notes go in one step with the setting, as a cache group rewrites its own until then.
    String setting = layout.key("setting");
    String notes = layout.key("note:");
    var last = new ArrayList<byte[]>();
    scanKeys(keys -> {
      var now = new ArrayList<byte[]>();
      for (byte[] key : keys) {
        String name = new String(key, UTF_8);
        (name.equals(setting) || name.startsWith(notes) ? last : now).add(key);
      }
      unlink(now);
      return true;
    });
    unlink(last);
  }

  private void unlink(List<byte[]> keys) throws FsException {
    if (!keys.isEmpty()) {
      link.send(new Command("UNLINK", keys));
    }
  }

  private interface KeyVisitor {
    boolean goOn(List<byte[]> keys) throws FsException;
  }

  private void scanKeys(KeyVisitor visitor) throws FsException {
    for (Bytes cursor = Bytes.EMPTY; cursor != null; ) {
      Reads.Step step = reads.keys("*", cursor, 1000);
      List<byte[]> keys = step.found().list().stream().map(Reply::bytes).toList();
      cursor = keys.isEmpty() || visitor.goOn(keys) ? step.next() : null;
    }
  }

  @Override
  public String address() {
    return url.toString();
  }

  @Override
  public void close() {
    link.close();
  }
}
