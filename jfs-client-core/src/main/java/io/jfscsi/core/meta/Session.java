package io.jfscsi.core.meta;

import com.google.gson.JsonObject;
import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Receipt;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Time;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This client's registration with the volume, and its view of the volume's setting. */
public final class Session {
  static final String MARK = "+jfs-csi";

  /** JuiceFS's {@code config} compares this with the versions that a setting needs. */
  static final String VERSION = "1.4.1" + MARK;

  private static final Logger LOG = LoggerFactory.getLogger(Session.class);
  private static final Key.SettingJson SETTING = new Key.SettingJson();
  private static final int HEARTBEATS_TO_EXPIRY = 5;

  /** Receipts must outlast any pause after which a successor could still take over. */
  private static final Duration RECEIPT_TIME = Duration.ofDays(1);

  private final Engine engine;
  private final MetaOptions options;
  private final long id;
  private final String info;
  private final Map<Integer, Long> inherited;
  private final AtomicLong sequence;
  private final boolean lapsed;
  private volatile long renewedAt = System.nanoTime();
  private volatile long distrustUntil = renewedAt;
  private volatile Setting setting;
  private volatile @Nullable String lostBecause;

  Session(Engine engine, Setting setting, MetaOptions options) throws FsException {
    this.engine = engine;
    this.setting = setting;
    this.options = options;
    info = describe(options);
    boolean resumed = options.session() != 0 && !options.readOnly();
    if (resumed) {
      id = options.session();
      inherited = Map.copyOf(engine.fence(id, options.epoch()));
    } else {
      id = options.readOnly() ? 0 : newId(engine);
      inherited = Map.of();
    }
    // The clock keeps the numbers above those of attempts that a predecessor never got applied.
    long micros = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
    sequence = new AtomicLong(inherited.values().stream().reduce(micros, Math::max));
    lapsed = !options.readOnly() && !renew() && resumed;
  }

  private static long newId(Engine engine) throws FsException {
    engine.prepare();
    return Ids.newSession(engine);
  }

  private static String describe(MetaOptions options) {
    var json = new JsonObject();
    json.addProperty("Version", VERSION);
    json.addProperty("HostName", hostName());
    json.addProperty("MountPoint", options.mountPoint());
    json.addProperty("MountTime", Instant.now().toString());
    json.addProperty("ProcessID", ProcessHandle.current().pid());
    return json.toString();
  }

  public static String hostName() {
    try {
      // InetAddress would ask DNS, which can hold a mount up for seconds.
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException e) {
      return "";
    }
  }

  /** Zero for a read-only client, which registers nothing. */
  public long id() {
    return id;
  }

  /** Whether the session had expired before this process took it over, and so lost its locks. */
  public boolean lapsed() {
    return lapsed;
  }

  /** The setting as stored, at most a heartbeat old. */
  public Setting setting() {
    return setting;
  }

  void requireWritable() throws FsException {
    if (options.readOnly()) {
      throw new FsException(Errno.EROFS, "the volume is opened read-only");
    }
    String reason = lostBecause;
    if (reason != null) {
      throw new FsException(Errno.EIO, reason);
    }
  }

  Receipt receipt(int lane) {
    return new Receipt(id, options.epoch(), lane, sequence.incrementAndGet());
  }

  boolean wasApplied(Lane lane) {
    long intended = lane.sequence();
    return intended != 0 && inherited.getOrDefault(lane.id(), 0L) == intended;
  }

  /** Re-reads the setting. Writes stop for as long as the database does not hold this volume. */
  boolean refreshSetting() throws FsException {
    String json = engine.get(SETTING);
    Setting stored = json == null ? null : Setting.parse(json);
    if (stored != null
        && stored.uuid().equals(setting.uuid())
        && stored.number("MetaVersion") <= 1) {
      setting = stored;
      lostBecause = null;
      return true;
    }
    if (lostBecause == null) {
      lostBecause = engine.address() + " no longer holds " + setting + " as it was mounted";
      LOG.error("{}; writes are refused until it is restored", lostBecause);
    }
    return false;
  }

  /** Extends the session, or registers it anew. Tells whether it was still registered. */
  boolean renew() throws FsException {
    Duration life =
        options.heartbeat().isZero()
            ? Duration.ofDays(365)
            : Duration.ofMillis(options.heartbeat().toMillis() * HEARTBEATS_TO_EXPIRY);
    long expiry = Time.now().seconds() + Math.max(1, life.toSeconds());
    var infoKey = new Key.SessionInfo(id);
    var writes = new ArrayList<Write>(List.of(new Write.Put<>(new Key.SessionExpiry(id), expiry)));
    // Every JuiceFS heartbeat watches the infos, so ours is written only when it is missing.
    String stored = engine.get(infoKey);
    if (!info.equals(stored)) {
      writes.add(new Write.Put<>(infoKey, info));
      if (stored == null && setting.changeLog()) {
        writes.add(
            new Write.Log(
                Changelog.line(
                    Time.now(), Changelog.call("NEWSESSION", id, expiry, Bytes.of(info)), id, 0)));
      }
    }
    engine.commit(new Commit(List.of(), writes, null));
    engine.keepReceipts(id, life.plus(RECEIPT_TIME));
    long now = System.nanoTime();
    if (now - renewedAt > life.toNanos() / 2) {
      distrustUntil = now + life.toNanos();
    }
    renewedAt = now;
    return stored != null;
  }

  /** Whether this client's own heartbeats have lately come through on time. */
  boolean hasBeenSteady() {
    long now = System.nanoTime();
    return options.heartbeat().isZero()
        || (now - distrustUntil > 0 && now - renewedAt < 2 * options.heartbeat().toNanos());
  }
}
