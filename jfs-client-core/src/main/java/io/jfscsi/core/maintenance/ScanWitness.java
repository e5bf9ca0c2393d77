package io.jfscsi.core.maintenance;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.volume.Compatibility;

/**
 * Tells whether a scan saw one database from start to end. After a flush, a restart or a failover a
 * cursor goes on without an error, and the scan is silently partial.
 */
record ScanWitness(Engine engine, Setting setting, String incarnation) {
  static ScanWitness before(Engine engine) throws FsException {
    Setting setting = Metadata.loadSetting(engine);
    Compatibility.checkLayout(setting);
    return new ScanWitness(engine, setting, engine.incarnation());
  }

  void confirm() throws FsException {
    String json = engine.get(new Key.SettingJson());
    if (json == null
        || !Setting.parse(json).uuid().equals(setting.uuid())
        || !engine.incarnation().equals(incarnation)) {
      throw new FsException(
          Errno.EIO,
          engine.address()
              + " was restarted, failed over or emptied during the scan; run it again");
    }
  }
}
