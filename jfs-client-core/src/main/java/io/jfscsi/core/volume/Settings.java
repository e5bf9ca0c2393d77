package io.jfscsi.core.volume;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Check;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Outcome;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Time;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Changes a volume's stored setting without undoing another client's change. */
public final class Settings {
  static final Key.SettingJson KEY = new Key.SettingJson();
  private static final int MOST_ATTEMPTS = 20;

  private Settings() {}

  /**
   * From an unsealed setting to the wanted one. It is called again if the stored one changes
   * meanwhile.
   */
  public interface Change {
    Setting apply(Setting plain) throws FsException;
  }

  /** Returns the setting as it is now stored. Secrets are sealed whenever it is written. */
  public static Setting update(Engine engine, Change change) throws FsException {
    return update(engine, false, change);
  }

  /** With {@code seal}, secrets that are stored in plain text count as a change. */
  public static Setting update(Engine engine, boolean seal, Change change) throws FsException {
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      String json = engine.get(KEY);
      if (json == null) {
        Metadata.loadSetting(engine); // Says why there is none.
        continue;
      }
      Setting stored = Setting.parse(json);
      Compatibility.checkLayout(stored);
      Setting before = Secrets.unsealPresent(stored);
      Setting after = change.apply(before);
      if (after.equals(before) && (!seal || !stored.equals(before))) {
        return stored;
      }
      Setting sealed = Secrets.seal(after);
      if (replace(engine, json, sealed, resets(before, after))) {
        return sealed;
      }
    }
    throw new FsException(Errno.EAGAIN, "the setting at " + engine.address() + " keeps changing");
  }

  /** Figures that were not kept up while their switch was off must be counted anew. */
  private static List<Write> resets(Setting before, Setting after) {
    return after.dirStats() && !before.dirStats()
        ? List.of(new Write.Clear(new Group.AllDirStats()))
        : List.of();
  }

  /** Stores a setting together with other writes, if the old one is still there. */
  static boolean replace(
      Engine engine, @Nullable String oldJson, Setting sealed, List<Write> others)
      throws FsException {
    List<Check> checks = new ArrayList<>(List.of(new Check.Equal<>(KEY, oldJson)));
    List<Write> writes = new ArrayList<>(others);
    writes.add(new Write.Put<>(KEY, sealed.toJson()));
    var trash = new Key.Inode(Inodes.TRASH);
    if (sealed.trashDays() > 0 && engine.get(trash) == null) {
      checks.add(new Check.Equal<>(trash, null));
      writes.add(
          new Write.Put<>(trash, Attr.of(FileType.DIRECTORY, 0555, Inodes.ROOT, Time.now())));
    }
    return engine.commit(new Commit(checks, writes, null)) instanceof Outcome.Applied;
  }
}
