package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * JuiceFS's flags that we lack. Those that cannot change a result are ignored, and the others
 * refused.
 */
final class ForeignFlags {
  @Option(names = "--no-usage-report", hidden = true)
  boolean noUsageReport;

  @Option(names = "--skip-dir-mtime", hidden = true, converter = OptionValues.Time.class)
  @Nullable Duration skipDirMtime;

  @Option(names = "--skip-dir-nlink", hidden = true)
  @Nullable Integer skipDirNlink;

  @Option(names = "--open-cache-limit", hidden = true)
  @Nullable Long openCacheLimit;

  @Option(names = "--fast-statfs", hidden = true)
  @Nullable Boolean fastStatfs;

  @Option(names = "--network-interfaces", hidden = true)
  @Nullable String interfaces;

  @Option(names = "--disable-transparent-hugepage", hidden = true)
  @Nullable Boolean noHugePages;

  @Option(names = "--no-syslog", hidden = true)
  @Nullable Boolean noSyslog;

  @Option(names = "--log-id", hidden = true)
  @Nullable String logId;

  @Option(names = "--consul", hidden = true)
  @Nullable String consul;

  @Option(names = "--pyroscope", hidden = true)
  @Nullable String pyroscope;

  @Option(names = "--non-default-permission", hidden = true)
  boolean ownPermissionChecks;

  @Option(names = "--sort-dir", hidden = true)
  boolean sortDir;

  @Option(names = "--readdir-cache", hidden = true)
  @Nullable Boolean readdirCache;

  @Option(names = "--hide-internal", hidden = true)
  @Nullable Boolean hideInternal;

  void refuse() throws FsException {
    refuse("--consul", consul != null);
    refuse("--pyroscope", pyroscope != null);
    refuse("--non-default-permission", ownPermissionChecks);
    refuse("--sort-dir", sortDir);
  }

  private static void refuse(String flag, boolean given) throws FsException {
    if (given) {
      throw new FsException(Errno.ENOTSUP, flag + " is not supported");
    }
  }

  List<String> notices() {
    return Stream.of(
            ignored("--skip-dir-mtime", skipDirMtime, "a directory's times are always updated"),
            ignored("--skip-dir-nlink", skipDirNlink, "a directory's link count is always updated"),
            ignored(
                "--open-cache-limit", openCacheLimit, "the metadata cache has a limit of its own"),
            ignored("--readdir-cache", readdirCache, "the kernel keeps no listings"),
            ignored("--hide-internal", hideInternal, "the virtual files are never listed"),
            ignored("--fast-statfs", fastStatfs, "statfs has only one mode"),
            ignored("--network-interfaces", interfaces, "it would only change what 'status' shows"),
            ignored(
                "--disable-transparent-hugepage",
                noHugePages,
                "this client does not ask for huge pages"),
            ignored("--no-syslog", noSyslog, "this client never logs to syslog"),
            ignored("--log-id", logId, "log lines carry no id"))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<String> ignored(String flag, @Nullable Object value, String reason) {
    return Optional.ofNullable(value).map(_ -> flag + " is ignored: " + reason);
  }
}
