package io.jfscsi.core.admin;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.annotations.SerializedName;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Values;
import io.jfscsi.core.volume.ClientVersion;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One client's session, as it described itself. Times are RFC 3339. */
public record SessionReport(
    long sid,
    String expire,
    String version,
    String hostName,
    String mountPoint,
    String mountTime,
    @SerializedName("ProcessID") long processId) {

  /** The unlinked files that a session keeps open, and the inodes that it has locked. */
  public record Holdings(
      SessionReport session, List<Long> sustained, List<Long> flocks, List<Long> plocks) {}

  public static List<SessionReport> all(Engine engine) throws FsException {
    Map<Key.SessionExpiry, Long> expiries = engine.members(new Group.Sessions());
    Values infos =
        engine.read(
            expiries.keySet().stream().map(key -> new Key.SessionInfo(key.session())).toList());
    return expiries.entrySet().stream()
        .map(row ->
            of(
                row.getKey().session(),
                row.getValue(),
                infos.get(new Key.SessionInfo(row.getKey().session()), "")))
        .sorted(Comparator.comparingLong(SessionReport::sid))
        .toList();
  }

  private static SessionReport of(long id, long expiry, String json) {
    JsonObject info;
    try {
      info = JsonParser.parseString(json) instanceof JsonObject object ? object : new JsonObject();
    } catch (JsonParseException e) {
      info = new JsonObject();
    }
    String process = text(info, "ProcessID");
    return new SessionReport(
        id,
        Instant.ofEpochSecond(expiry).toString(),
        text(info, "Version"),
        text(info, "HostName"),
        text(info, "MountPoint"),
        text(info, "MountTime"),
        process.matches("\\d{1,18}") ? Long.parseLong(process) : 0);
  }

  private static String text(JsonObject info, String field) {
    return info.get(field) instanceof JsonPrimitive value ? value.getAsString() : "";
  }

  public boolean isStale() {
    return !Instant.parse(expire).isAfter(Instant.now());
  }

  @Nullable ClientVersion clientVersion() {
    try {
      return ClientVersion.parse(version);
    } catch (FsException e) {
      return null;
    }
  }

  public Holdings holdings(Engine engine) throws FsException {
    var sustained = new Group.SustainedBy(sid);
    var locked = new Group.LockedBy(sid);
    Values values = engine.read(List.of(sustained, locked));
    Set<Key.Locked> locks = values.members(locked).keySet();
    return new Holdings(
        this,
        values.members(sustained).keySet().stream().map(Key.Sustained::inode).sorted().toList(),
        locks.stream().filter(lock -> !lock.posix()).map(Key.Locked::inode).sorted().toList(),
        locks.stream().filter(Key.Locked::posix).map(Key.Locked::inode).sorted().toList());
  }
}
