package io.jfscsi.core.meta;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Lru;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Query;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.meta.record.Acl;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Node;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads records outside a transaction, through the cache. */
final class Records {
  record Aged<V>(@Nullable V value, long ageNanos) {}

  private final Engine engine;
  private final RecordCache cache;
  private final Lru<Integer, Acl> acls = new Lru<>(10_000);

  private volatile String aclsFrom = "";

  Records(Engine engine, RecordCache cache) {
    this.engine = engine;
    this.cache = cache;
  }

  static FsException gone(long inode) {
    // Not ENOENT: the name that led here may lead to another inode by now, and the kernel looks
    // again.
    return new FsException(Errno.ESTALE, "inode " + inode + " no longer exists");
  }

  Values fetch(Collection<? extends Query<?>> queries) throws FsException {
    if (queries.isEmpty()) {
      return new Values();
    }
    long askedAt = cache.now();
    Values values = engine.read(queries);
    cache.store(values, askedAt);
    return values;
  }

  Values fetchPastCache(Collection<? extends Query<?>> queries) throws FsException {
    return queries.isEmpty() ? new Values() : engine.readUnwatched(queries);
  }

  <V> @Nullable V fetch(Query<V> query) throws FsException {
    return fetch(List.of(query)).get(query);
  }

  /** The cached record, if it is no older than that. */
  @SuppressWarnings("unchecked") // The cache is filled from typed Values alone.
  <V> @Nullable Aged<V> cached(Key<V> key, long maxAgeNanos) {
    RecordCache.Held held = cache.get(key);
    if (held == null) {
      return null;
    }
    long age = cache.age(key, held);
    return age < maxAgeNanos ? new Aged<>((V) held.value(), age) : null;
  }

  /** The value last seen, however old. */
  @SuppressWarnings("unchecked") // As above.
  <V> @Nullable V last(Key<V> key) {
    RecordCache.Held held = cache.get(key);
    return held == null ? null : (V) held.value();
  }

  Seen inode(long inode, long maxAgeNanos) throws FsException {
    var key = new Key.Inode(inode);
    Aged<Attr> aged = cached(key, maxAgeNanos);
    Attr attr = aged == null ? fetch(key) : aged.value();
    if (attr == null) {
      throw gone(inode);
    }
    return new Seen(new Node(inode, attr), aged == null ? 0 : aged.ageNanos());
  }

  /** Rules never change, so they are cached for good. */
  Acl acl(int id) throws FsException {
    forgetAclsOfLostServer();
    Acl rule = acls.get(id);
    if (rule == null) {
      rule = engine.get(new Key.AclRule(id));
      if (rule == null) {
        throw new FsException(Errno.EIO, "ACL rule " + id + " is missing");
      }
      acls.put(id, rule);
    }
    return rule;
  }

  /** After a failover, an id may be given to another rule. */
  private void forgetAclsOfLostServer() {
    String server = engine.incarnation();
    if (!server.equals(aclsFrom)) {
      acls.clear();
      aclsFrom = server;
    }
  }

  /** The id of a rule, which is stored if no client has yet. */
  synchronized int aclId(Acl rule) throws FsException {
    forgetAclsOfLostServer();
    for (Map.Entry<Integer, Acl> known : acls.snapshot().entrySet()) {
      if (known.getValue().equals(rule)) {
        return known.getKey();
      }
    }
    int id = 0;
    for (Map.Entry<Key.AclRule, Acl> stored : engine.members(new Group.AclRules()).entrySet()) {
      acls.put(stored.getKey().id(), stored.getValue());
      id = stored.getValue().equals(rule) ? stored.getKey().id() : id;
    }
    id = id != 0 ? id : engine.addAcl(rule);
    acls.put(id, rule);
    return id;
  }
}
