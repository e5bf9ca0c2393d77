package io.jfscsi.mount.cli;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The subcommands of {@code jfs}. Each class is loaded only when it is needed. */
final class Commands {
  private static final List<String> NAMES =
      List.of(
          "format",
          "mount",
          "umount",
          "serve",
          "dump",
          "load",
          "gc",
          "fsck",
          "restore",
          "destroy",
          "changelog",
          "config",
          "status",
          "quota",
          "tier",
          "info",
          "summary",
          "warmup",
          "cache-server",
          "rmr",
          "clone",
          "compact",
          "stats",
          "profile",
          "bench",
          "objbench",
          "completion",
          "mount-helper",
          "version");

  private Commands() {}

  /** The command of that name, or all of them for help and completion. */
  static List<Object> needed(String name) {
    Object command = name.equals("completion") ? null : create(name);
    return command != null
        ? List.of(command)
        : NAMES.stream().map(known -> Objects.requireNonNull(create(known))).toList();
  }

  private static @Nullable Object create(String name) {
    return switch (name) {
      case "format" -> new FormatCommand();
      case "mount" -> new MountCommand();
      case "umount" -> new UmountCommand();
      case "serve" -> new ServeCommand();
      case "dump" -> new DumpCommand();
      case "load" -> new LoadCommand();
      case "gc" -> new GcCommand();
      case "fsck" -> new FsckCommand();
      case "restore" -> new RestoreCommand();
      case "destroy" -> new DestroyCommand();
      case "changelog" -> new ChangelogCommand();
      case "config" -> new ConfigCommand();
      case "status" -> new StatusCommand();
      case "quota" -> new QuotaCommand();
      case "tier" -> new TierCommand();
      case "info" -> new InfoCommand();
      case "summary" -> new SummaryCommand();
      case "warmup" -> new WarmupCommand();
      case "cache-server" -> new CacheServerCommand();
      case "rmr" -> new RemoveCommand();
      case "clone" -> new CloneCommand();
      case "compact" -> new CompactCommand();
      case "stats" -> new StatsCommand();
      case "profile" -> new ProfileCommand();
      case "bench" -> new BenchCommand();
      case "objbench" -> new ObjectBenchCommand();
      case "completion" -> new CompletionCommand();
      case "mount-helper" -> new MountHelperCommand();
      case "version" -> new VersionCommand();
      default -> null;
    };
  }
}
