package io.jfscsi.core.admin;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.meta.record.Usage;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.ClientVersion;
import io.jfscsi.core.volume.Compatibility;
import io.jfscsi.core.volume.Settings;
import io.jfscsi.core.volume.StoreCheck;
import java.util.ArrayList;
import java.util.List;

/** Changes a setting, and knows what a change puts at risk. */
public final class Reconfiguring {
  private Reconfiguring() {}

  /** What an operator should know before a change, a sentence each. */
  public static List<String> risks(Engine engine, Setting before, Setting after)
      throws FsException {
    List<String> risks = new ArrayList<>();
    Usage used = VolumeStatus.used(engine);
    if (after.capacityBytes() != before.capacityBytes()
        && after.capacityBytes() > 0
        && after.capacityBytes() < used.space()) {
      risks.add("The volume already uses more space than that, so writes will fail.");
    }
    if (after.inodeLimit() != before.inodeLimit()
        && after.inodeLimit() > 0
        && after.inodeLimit() < used.inodes()) {
      risks.add("The volume already has more inodes than that, so no file can be created.");
    }
    if (after.trashDays() == 0
        && before.trashDays() > 0
        && !engine.scan(new Group.Entries(Inodes.TRASH), Bytes.EMPTY, 100).rows().isEmpty()) {
      risks.add("What is in the trash will be deleted for good.");
    }
    if (Compatibility.admits(before, ClientVersion.OURS)
        && !Compatibility.admits(after, ClientVersion.OURS)) {
      risks.add(
          "This client counts as "
              + ClientVersion.OURS
              + " and will be unable to mount the volume.");
    }
    for (SessionReport session : SessionReport.all(engine)) {
      ClientVersion version = session.clientVersion();
      if (version != null
          && Compatibility.admits(before, version)
          && !Compatibility.admits(after, version)) {
        risks.add(
            "Session %d on %s runs %s, which will no longer be admitted."
                .formatted(session.sid(), session.hostName(), version));
      }
    }
    return risks;
  }

  /** Returns the stored setting. With {@code force} the store is not tried. */
  public static Setting apply(
      Engine engine, Settings.Change change, boolean force, StoreOptions store) throws FsException {
    boolean countedOwners = Metadata.loadSetting(engine).userGroupQuota();
    Setting stored =
        Settings.update(
            engine,
            true,
            before -> {
              Setting after = change.apply(before);
              if (before.dirStats()
                  && !after.dirStats()
                  && !engine.members(new Group.QuotaLimits(QuotaId.Kind.DIRECTORY)).isEmpty()) {
                throw new FsException(
                    Errno.EINVAL, "directory quotas need the directory stats: delete them first");
              }
              if (!force) {
                StoreCheck.verifyChange(engine, before, after, store);
              }
              return after;
            });
    if (stored.userGroupQuota() && !countedOwners) {
      try (Metadata meta = Metadata.open(engine, stored, MetaOptions.forTool(false), null)) {
        new QuotaAudit(engine, meta).checkOwners(null, true);
      }
    }
    return stored;
  }
}
