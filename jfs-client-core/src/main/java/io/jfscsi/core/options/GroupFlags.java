package io.jfscsi.core.options;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.cache.CacheOptions;
import io.jfscsi.core.group.GroupOptions;
import java.time.Duration;
import picocli.CommandLine.Option;

/** Membership of a cache group. */
final class GroupFlags {
  @Option(
      names = "--cache-group",
      paramLabel = "NAME",
      description = "Share one cache with the volume's other mounts that name this group.")
  String name = "";

  @Option(names = "--no-sharing", description = "Read from the group, but serve nothing to it.")
  boolean noSharing;

  @Option(
      names = "--group-ip",
      paramLabel = "ADDRESS",
      description =
          "Where to listen and be reached by the group. Default: this host's first address.")
  String address = "";

  @Option(
      names = "--group-port",
      paramLabel = "PORT",
      converter = OptionValues.Count.class,
      description = "Default: a free one.")
  int port;

  @Option(
      names = "--group-timeout",
      paramLabel = "TIME",
      converter = OptionValues.Time.class,
      description = "How long a member may stay silent before the store is asked. Default: 1s.")
  Duration timeout = GroupOptions.none().timeout();

  void validate(CacheOptions cache) throws FsException {
    if (name.isEmpty()) {
      if (noSharing || !address.isEmpty() || port != 0) {
        throw new FsException(
            Errno.EINVAL, "--no-sharing, --group-ip and --group-port need --cache-group");
      }
    } else if (!name.matches("[\\w.-]{1,64}")) {
      throw new FsException(
          Errno.EINVAL,
          "--cache-group takes up to 64 letters, digits, dots, dashes and underscores");
    } else if (!noSharing && cache.sizeBytes() == 0) {
      throw new FsException(
          Errno.EINVAL,
          "a member of a cache group needs a cache: set --cache-size, or add --no-sharing");
    } else if (port > 65_535) {
      throw new FsException(Errno.EINVAL, "--group-port must be at most 65535");
    } else if (timeout.toMillis() < 500) {
      throw new FsException(Errno.EINVAL, "--group-timeout must be at least 500ms");
    }
  }

  GroupOptions options() {
    return new GroupOptions(
        name, !noSharing, address.strip(), port, GroupOptions.none().heartbeat(), timeout);
  }
}
