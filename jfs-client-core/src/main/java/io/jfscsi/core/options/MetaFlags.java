package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.AtimeMode;
import io.jfscsi.core.meta.MetaOptions;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** How a mount uses the metadata engine. */
final class MetaFlags {
  @Option(
      names = "--subdir",
      paramLabel = "PATH",
      description = "Use this directory of the volume as the root; it is created if missing.")
  String subdir = "";

  @Option(names = "--read-only", description = "Write nothing, not even a session.")
  boolean readOnly;

  @Option(names = "--no-bgjob", description = "Leave cleanup and backups to other clients.")
  boolean noJobs;

  @Option(
      names = "--heartbeat",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "How often the session is renewed, from 1s to 10m; 0 for never. Default: 12s.")
  Duration heartbeat = MetaOptions.defaults().heartbeat();

  @Option(
      names = "--backup-meta",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description =
          "How often metadata is saved to the bucket, at least 5m; 0 for never. Default: 1h.")
  Duration backupInterval = Duration.ofHours(1);

  @Option(names = "--backup-skip-trash", description = "Leave the trash out of backups.")
  boolean backupSkipsTrash;

  @Option(
      names = "--atime-mode",
      paramLabel = "MODE",
      converter = AtimeModes.class,
      description = "noatime (the default), relatime or strictatime.")
  @Nullable AtimeMode atimeMode;

  @Option(
      names = "--no-watch",
      description =
          "Do not have Redis report other clients' changes; rely on the cache times alone.")
  boolean noWatch;

  static final class AtimeModes implements CommandLine.ITypeConverter<AtimeMode> {
    @Override
    public AtimeMode convert(String text) {
      return OptionValues.choice(text, AtimeMode.class);
    }
  }

  void validate() throws FsException {
    if (backupInterval.isPositive() && backupInterval.toMinutes() < 5) {
      throw new FsException(Errno.EINVAL, "--backup-meta must be at least 5m, or 0 for no backups");
    }
    if (("/" + subdir + "/").contains("/../")) {
      throw new FsException(Errno.EINVAL, "--subdir must not contain '..'");
    }
  }

  boolean isReadOnly(FuseFlags fuse) {
    return readOnly || fuse.options().readOnly();
  }

  MetaOptions options(FuseFlags fuse) {
    Duration beat =
        heartbeat.isZero()
            ? heartbeat
            : Duration.ofMillis(Math.clamp(heartbeat.toMillis(), 1000, 600_000));
    Duration cacheTime =
        Collections.min(List.of(fuse.attrCache(), fuse.entryCache(), fuse.dirEntryCache()));
    return new MetaOptions(
        subdir,
        isReadOnly(fuse),
        !noJobs,
        beat,
        cacheTime,
        MetaOptions.defaults().watchChanges() && !noWatch && cacheTime.isPositive(),
        atimeMode == null ? fuse.options().atimeMode() : atimeMode,
        fuse.prefixInternal() ? ".jfs.trash" : ".trash",
        "",
        0,
        1);
  }
}
