package io.jfscsi.core.admin;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.options.OptionValues;
import io.jfscsi.core.volume.ClientVersion;
import io.jfscsi.core.volume.Compatibility;
import io.jfscsi.core.volume.SettingEdit;
import io.jfscsi.core.volume.SettingOptions;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code config} changes in a setting. Null is "not given". */
public final class ConfigOptions {
  private static final long DEFAULT_LOG_AGE_SECONDS = 7200;

  @Mixin SettingOptions shared = new SettingOptions();

  @Option(
      names = "--tier",
      paramLabel = "ID",
      description = "Aim --storage-class and --tag at this tier, 0 to 3.")
  @Nullable Integer tier;

  @Option(
      names = "--upload-limit",
      paramLabel = "RATE",
      converter = OptionValues.Megabits.class,
      description = "Each client's default, in Mbit/s; 0 is none.")
  @Nullable Long uploadLimit;

  @Option(
      names = "--download-limit",
      paramLabel = "RATE",
      converter = OptionValues.Megabits.class,
      description = "Each client's default, in Mbit/s; 0 is none.")
  @Nullable Long downloadLimit;

  @Option(
      names = "--min-client-version",
      paramLabel = "VERSION",
      description = "Keep older JuiceFS versions away. It can only rise.")
  @Nullable String leastVersion;

  @Option(
      names = "--max-client-version",
      paramLabel = "VERSION",
      description = "Keep newer versions away; empty for no limit.")
  @Nullable String mostVersion;

  @Option(
      names = "--dir-stats",
      description =
          "Keep each directory's usage, which directory quotas need; =false turns it off.")
  @Nullable Boolean dirStats;

  @Option(
      names = "--user-group-quota",
      description = "Keep each user's and group's usage; =false turns it off.")
  @Nullable Boolean ownerQuotas;

  @Option(names = "--changelog", description = "Record metadata changes; =false turns it off.")
  @Nullable Boolean changelog;

  @Option(
      names = "--changelog-max-age",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "How long changes are kept, 2h at first; 0 is for ever.")
  @Nullable Duration logAge;

  @Option(
      names = "--changelog-max-lines",
      paramLabel = "N",
      description = "How many changes are kept; 0 is all.")
  @Nullable Long logLines;

  /** An unsealed setting with these options applied. */
  public Setting applyTo(Setting before) throws FsException {
    if (tier != null && (tier < 0 || tier > 3 || !shared.describesTier())) {
      throw new FsException(
          Errno.EINVAL, "--tier is from 0 to 3, and needs --storage-class or --tag");
    }
    SettingOptions.requireNotNegative("changelog-max-lines", logLines);
    var edit =
        new SettingEdit(shared.applyTo(before, tier == null ? 0 : tier))
            .number("UploadLimit", uploadLimit)
            .number("DownloadLimit", downloadLimit)
            .flag("DirStats", dirStats)
            .flag("UserGroupQuota", ownerQuotas)
            .flag("ChangeLog", changelog)
            .number("ChangeLogMaxLines", logLines);
    if (logAge != null) {
      edit.number("ChangeLogMaxAge", Math.ceilDiv(logAge.toMillis(), 1000));
    } else if (edit.setting().changeLog()
        && !before.changeLog()
        && before.number("ChangeLogMaxAge") == 0) {
      edit.number("ChangeLogMaxAge", DEFAULT_LOG_AGE_SECONDS);
    }
    if (leastVersion != null) {
      String stored = before.text("MinClientVersion");
      ClientVersion wanted = ClientVersion.parse(leastVersion);
      if (!stored.isEmpty() && wanted.compareTo(ClientVersion.parse(stored)) < 0) {
        throw new FsException(Errno.EINVAL, "--min-client-version can only rise, and is " + stored);
      }
      edit.requireClient(wanted.toString());
    }
    if (mostVersion != null) {
      edit.text(
          "MaxClientVersion",
          mostVersion.isBlank() ? "" : ClientVersion.parse(mostVersion).toString());
    }
    Setting after = edit.setting();
    String most = after.text("MaxClientVersion");
    if (!most.isEmpty() && !Compatibility.admits(after, ClientVersion.parse(most))) {
      throw new FsException(
          Errno.EINVAL,
          "no version lies between " + after.text("MinClientVersion") + " and " + most);
    }
    return after;
  }
}
