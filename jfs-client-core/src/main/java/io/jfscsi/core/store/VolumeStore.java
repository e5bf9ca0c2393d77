package io.jfscsi.core.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.metrics.Metric;
import io.jfscsi.core.metrics.Metrics;
import io.jfscsi.core.store.Attempts.Method;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What all kinds of storage share: the volume's prefix, shards, tiers, limits and retries. */
final class VolumeStore implements ObjectStore {
  private static final Metric.Counter SENT = traffic("PUT");
  private static final Metric.Counter RECEIVED = traffic("GET");

  /** What a change of the setting replaces. Each attempt at a block looks it up again. */
  private record Access(List<Bucket> shards, List<Tier> tiers, Bandwidth up, Bandwidth down) {
    static Access of(Setting stored, StoreOptions options) throws FsException {
      Setting setting = stored.with(json -> options.overrides().forEach(json::addProperty));
      return new Access(
          Buckets.open(setting, options),
          Tier.of(setting, options.overrides()),
          new Bandwidth(setting.number("UploadLimit"), System::nanoTime),
          new Bandwidth(setting.number("DownloadLimit"), System::nanoTime));
    }
  }

  private final String prefix;
  private final StoreOptions options;
  private final Attempts attempts;
  private volatile Access access;
  // Requests may still be in flight on these, so they stay open until the next change.
  private List<Bucket> retired = List.of();

  VolumeStore(Setting setting, StoreOptions options) throws FsException {
    this.options = options;
    prefix = setting.name() + "/";
    attempts = new Attempts(options);
    access = Access.of(setting, options);
  }

  @Override
  public synchronized void follow(Setting changed) throws FsException {
    Access next = Access.of(changed, options);
    retired.forEach(Bucket::close);
    retired = access.shards;
    access = next;
  }

  @Override
  public void put(String key, MemorySegment data, int tier) throws FsException {
    String full = prefix + key;
    Bucket bucket = shard(full);
    access.up.spend(data.byteSize());
    attempts.run(Method.PUT, bucket, full, () -> shard(full).put(full, data, tier(tier)));
    SENT.add((double) data.byteSize());
  }

  @Override
  public int get(String key, MemorySegment into, IntConsumer arrived) throws FsException {
    String full = prefix + key;
    Bucket bucket = shard(full);
    access.down.spend(into.byteSize());
    int size = attempts.call(Method.GET, bucket, full, () -> shard(full).get(full, into, arrived));
    access.down.refund(into.byteSize() - size);
    RECEIVED.add(size);
    return size;
  }

  @Override
  public void getRange(String key, long offset, MemorySegment into) throws FsException {
    if (into.byteSize() > 0) {
      String full = prefix + key;
      Bucket bucket = shard(full);
      access.down.spend(into.byteSize());
      attempts.run(Method.GET, bucket, full, () -> shard(full).getRange(full, offset, into));
      RECEIVED.add((double) into.byteSize());
    }
  }

  @Override
  public @Nullable ObjectInfo head(String key) throws FsException {
    String full = prefix + key;
    Bucket bucket = shard(full);
    ObjectInfo info =
        attempts.<@Nullable ObjectInfo>call(Method.GET, bucket, full, () -> shard(full).head(full));
    return info == null ? null : info.withKey(key);
  }

  /** Lists one shard after another. A cursor is the shard's number, a colon and its own cursor. */
  @Override
  public ObjectPage list(String keyPrefix, String cursor, int limit) throws FsException {
    int colon = cursor.indexOf(':');
    int shard = colon < 0 ? 0 : Integer.parseInt(cursor, 0, colon, 10);
    List<Bucket> shards = access.shards;
    Bucket bucket = shards.get(shard);
    String full = prefix + keyPrefix;
    ObjectPage page =
        attempts.call(
            Method.GET, bucket, full, () -> bucket.list(full, cursor.substring(colon + 1), limit));
    List<ObjectInfo> objects =
        page.objects().stream()
            .filter(object -> object.key().startsWith(full))
            .map(object -> object.withKey(object.key().substring(prefix.length())))
            .toList();
    if (page.next() != null) {
      return new ObjectPage(objects, shard + ":" + page.next());
    }
    return new ObjectPage(objects, shard + 1 < shards.size() ? (shard + 1) + ":" : null);
  }

  @Override
  public void deleteAll(List<String> keys) throws FsException {
    Map<Bucket, List<String>> byShard =
        keys.stream().map(prefix::concat).collect(Collectors.groupingBy(this::shard));
    for (Map.Entry<Bucket, List<String>> shard : byShard.entrySet()) {
      Bucket bucket = shard.getKey();
      List<String> all = shard.getValue();
      for (int from = 0; from < all.size(); from += Bucket.MAX_BATCH) {
        List<String> batch = all.subList(from, Math.min(all.size(), from + Bucket.MAX_BATCH));
        attempts.run(Method.DELETE, bucket, batch.getFirst(), () -> bucket.delete(batch));
      }
    }
  }

  @Override
  public void copy(String from, String to, int tier) throws FsException {
    Bucket bucket = shard(prefix + from);
    if (bucket.equals(shard(prefix + to))) {
      attempts.run(
          Method.PUT,
          bucket,
          prefix + to,
          () -> bucket.copy(prefix + from, prefix + to, tier(tier)));
    } else {
      put(to, MemorySegment.ofArray(get(from)), tier);
    }
  }

  @Override
  public void restore(String key, int days) throws FsException {
    String full = prefix + key;
    Bucket bucket = shard(full);
    attempts.run(Method.PUT, bucket, full, () -> bucket.restore(full, days));
  }

  @Override
  public void createBucket() throws FsException {
    for (Bucket bucket : access.shards) {
      attempts.run(Method.PUT, bucket, "bucket", bucket::create);
    }
  }

  @Override
  public void upload(String key, Content content) throws FsException {
    String full = prefix + key;
    PartStream.upload(
        new PartStream.Target(shard(full), full, tier(0), attempts, access.up), content);
  }

  @Override
  public String address() {
    List<Bucket> shards = access.shards;
    String more = shards.size() > 1 ? " and " + (shards.size() - 1) + " more shards" : "";
    return shards.getFirst().address() + "/" + prefix + more;
  }

  @Override
  public synchronized void close() {
    attempts.close();
    retired.forEach(Bucket::close);
    access.shards.forEach(Bucket::close);
  }

  private static Metric.Counter traffic(String method) {
    return Metrics.counter(
        "object_request_data_bytes", method, "Bytes moved to and from the object store");
  }

  private Tier tier(int id) {
    List<Tier> tiers = access.tiers;
    return tiers.get(id >= 0 && id < tiers.size() ? id : 0);
  }

  private Bucket shard(String fullKey) {
    List<Bucket> shards = access.shards;
    return shards.size() == 1
        ? shards.getFirst()
        : shards.get(Integer.remainderUnsigned(fnv1a(fullKey), shards.size()));
  }

  static int fnv1a(String text) {
    int hash = 0x811c9dc5;
    for (byte b : text.getBytes(UTF_8)) {
      hash = (hash ^ Byte.toUnsignedInt(b)) * 0x01000193;
    }
    return hash;
  }
}
