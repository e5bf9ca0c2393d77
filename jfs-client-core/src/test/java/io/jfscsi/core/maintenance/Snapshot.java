package io.jfscsi.core.maintenance;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.FileType;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A volume's records, read by flat scans and so apart from the walk that writes a dump. */
final class Snapshot {
  private Snapshot() {}

  static Map<Object, Object> of(String url) throws FsException {
    try (Engine engine = Sample.open(url)) {
      return of(engine);
    }
  }

  static Map<Object, Object> of(Engine engine) throws FsException {
    var all = new HashMap<Object, Object>();
    var inodes = new HashMap<Key.Inode, Attr>();
    Scans.forEach(engine, new Group.AllInodes(), inodes::put);
    for (Map.Entry<Key.Inode, Attr> row : inodes.entrySet()) {
      long inode = row.getKey().inode();
      Attr attr = row.getValue();
      // A load numbers ACL rules anew.
      all.put(
          row.getKey(),
          Arrays.asList(
              attr.edit().accessAcl(0).defaultAcl(0).build(),
              engine.get(new Key.AclRule(attr.accessAcl())),
              engine.get(new Key.AclRule(attr.defaultAcl()))));
      all.putAll(engine.members(new Group.Xattrs(inode)));
      if (attr.parent() == 0) {
        all.putAll(engine.members(new Group.Parents(inode)));
      }
      if (attr.type() == FileType.SYMLINK) {
        copy(engine, new Key.Symlink(inode), all);
      }
      if (attr.isDirectory()) {
        Scans.forEach(engine, new Group.Entries(inode), all::put);
      }
      if (attr.isDirectory() && inode != Inodes.TRASH) {
        copy(engine, new Key.DirStat(inode), all);
      }
    }
    Scans.forEach(engine, new Group.AllChunks(), all::put);
    Scans.forEach(
        engine,
        new Group.AllReferences(),
        (key, count) -> {
          if (count != 1) {
            all.put(key, count);
          }
        });
    for (QuotaId.Kind kind : QuotaId.Kind.values()) {
      for (Map.Entry<Key.QuotaLimits, Limits> quota :
          engine.members(new Group.QuotaLimits(kind)).entrySet()) {
        if (!quota.getValue().equals(Limits.NEVER_SET)) {
          all.put(quota.getKey(), quota.getValue());
          copy(engine, new Key.QuotaUsage(quota.getKey().quota()), all);
        }
      }
    }
    all.remove(MetadataBackup.STAMP);
    return all;
  }

  private static void copy(Engine engine, Key<?> key, Map<Object, Object> into) throws FsException {
    into.put(key, Optional.ofNullable(engine.get(key)));
  }
}
