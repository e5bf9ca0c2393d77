package io.jfscsi.core.group;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Who is in a group, by the notes that members keep rewriting in the metadata engine. A member has
 * gone when its note stays the same for several rounds, so no two clocks need agree.
 */
final class Roster {
  private static final int SILENT_ROUNDS = 5;
  private static final int MAX_TRIES = 5;
  private static final Key.SettingJson SETTING = new Key.SettingJson();

  private record Sighting(Peer peer, String note, int silentRounds) {}

  private final Engine engine;
  private final String topic;
  private final String volumeUuid;
  private final String ownId;
  private final Function<Member, Peer> connect;
  private final Map<String, Sighting> sightings = new HashMap<>();
  private volatile List<Peer> peers = List.of();
  private long beat;
  private @Nullable String settingJson;

  Roster(
      Engine engine,
      String volumeUuid,
      String group,
      String ownId,
      Function<Member, Peer> connect) {
    this.volumeUuid = volumeUuid;
    this.engine = engine;
    this.ownId = ownId;
    this.connect = connect;
    topic = "cache-group/" + volumeUuid + "/" + group;
  }

  List<Peer> peers() {
    return peers;
  }

  /** Writes only into our own volume: a note in an emptied database would block format and load. */
  void announce(Member self) throws FsException {
    Write note = new Write.Put<>(new Key.Note(topic, ownId), self.note(beat++));
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      Check unchanged = new Check.Equal<>(SETTING, ownSetting());
      if (engine.commit(new Commit(List.of(unchanged), List.of(note), null))
          instanceof Outcome.Applied) {
        return;
      }
      settingJson = null;
    }
    throw new FsException(Errno.EAGAIN, "the volume's setting keeps changing");
  }

  private String ownSetting() throws FsException {
    String json = settingJson == null ? engine.get(SETTING) : settingJson;
    if (json == null || !Setting.parse(json).uuid().equals(volumeUuid)) {
      throw new FsException(
          Errno.ESTALE, engine.address() + " no longer holds volume " + volumeUuid);
    }
    settingJson = json;
    return json;
  }

  void erase(String id) throws FsException {
    engine.commit(Commit.of(new Write.Delete(new Key.Note(topic, id))));
  }

  /** Reads all notes, and returns the ids of members that have fallen silent. */
  List<String> refresh() throws FsException {
    Set<String> absent = new HashSet<>(peers.stream().map(peer -> peer.member().id()).toList());
    Map<Key.Note, String> notes = Objects.requireNonNull(engine.get(new Group.Notes(topic)));
    List<String> silent = new ArrayList<>();
    synchronized (this) {
      notes.forEach((key, note) -> {
        absent.remove(key.name());
        if (see(key.name(), note) >= SILENT_ROUNDS) {
          silent.add(key.name());
        }
      });
      absent.addAll(silent);
      absent.forEach(id -> {
        if (sightings.remove(id) instanceof Sighting gone) {
          gone.peer.close();
        }
      });
      publish();
    }
    return silent;
  }

  /** Looks up one member, who says that it has just joined. */
  void meet(String id) throws FsException {
    String note = engine.get(new Key.Note(topic, id));
    synchronized (this) {
      if (note != null && !sightings.containsKey(id)) {
        see(id, note);
        publish();
      }
    }
  }

  /** Returns for how many rounds the note has not changed. */
  private int see(String id, String note) {
    Sighting last = sightings.get(id);
    if (last != null) {
      int silentRounds = note.equals(last.note) ? last.silentRounds + 1 : 0;
      sightings.put(id, new Sighting(last.peer, note, silentRounds));
      return silentRounds;
    }
    if (!id.equals(ownId) && Member.parse(id, note) instanceof Member member) {
      sightings.put(id, new Sighting(connect.apply(member), note, 0));
    }
    return 0;
  }

  private void publish() {
    peers = sightings.values().stream().map(Sighting::peer).toList();
  }
}
