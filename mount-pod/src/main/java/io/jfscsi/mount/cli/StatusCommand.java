package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.admin.SessionReport;
import io.jfscsi.core.admin.VolumeStatus;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.control.Replies;
import io.jfscsi.core.meta.engine.Engine;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "status",
    description = "Show a volume's store, usage and sessions.",
    footer = {"  jfs status redis://redis/1", "  jfs status --session 12 --json redis://redis/1"})
final class StatusCommand extends Subcommand {
  @Parameters(paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Option(
      names = {"-s", "--session"},
      paramLabel = "ID",
      description = "Show this session's locks and unlinked open files.")
  long session;

  @Option(
      names = {"-m", "--more"},
      description = "Also count the trash and data that waits for deletion.")
  boolean more;

  @Mixin Report report = new Report();

  @Override
  void run() throws FsException {
    try (Engine engine = connect(url)) {
      VolumeStatus status = VolumeStatus.read(engine, more);
      if (session == 0) {
        report.print(
            out(), Replies.JSON.toJsonTree(status), overview(status), sessions(status.sessions()));
        return;
      }
      SessionReport.Holdings held =
          status.sessions().stream()
              .filter(found -> found.sid() == session)
              .findAny()
              .orElseThrow(() -> new FsException(Errno.ENOENT, "there is no session " + session))
              .holdings(engine);
      var inodes = new Table("INODE", "HELD AS");
      held.sustained().forEach(inode -> inodes.row(inode, "unlinked and open"));
      held.flocks().forEach(inode -> inodes.row(inode, "flock"));
      held.plocks().forEach(inode -> inodes.row(inode, "POSIX lock"));
      report.print(out(), Replies.JSON.toJsonTree(held), sessions(List.of(held.session())), inodes);
    }
  }

  private static Table overview(VolumeStatus status) throws FsException {
    Setting setting = Setting.parse(status.setting().toString());
    VolumeStatus.Statistic usage = status.statistic();
    var table =
        new Table()
            .row("Volume", setting.name())
            .row("UUID", setting.uuid())
            .row("Store", setting.text("Storage") + " " + setting.text("Bucket"))
            .row(
                "Blocks",
                Table.size(setting.blockSizeBytes())
                    + ", compression "
                    + (setting.text("Compression").isEmpty() ? "none" : setting.text("Compression"))
                    + (setting.text("EncryptKey").isEmpty() ? "" : ", encrypted"))
            .row("Trash days", setting.trashDays())
            .row(
                "Space",
                Table.size(usage.usedSpace())
                    + (setting.capacityBytes() > 0
                        ? " of " + Table.size(setting.capacityBytes())
                        : ""))
            .row(
                "Inodes",
                usage.usedInodes()
                    + (setting.inodeLimit() > 0 ? " of " + setting.inodeLimit() : ""))
            .row("Sessions", status.sessions().size());
    if (usage.waiting() instanceof VolumeStatus.Waiting waiting) {
      table
          .row("Entries in the trash", tally(waiting.trashFiles()))
          .row("Files to delete", tally(waiting.deletedFiles()))
          .row("Slices in the trash", tally(waiting.trashSlices()))
          .row("Slices to delete", tally(waiting.deadSlices()));
    }
    return table;
  }

  private static String tally(VolumeStatus.Tally tally) {
    return tally.count() + " (" + Table.size(tally.bytes()) + ")";
  }

  private static Table sessions(List<SessionReport> sessions) {
    var table = new Table("SESSION", "HOST", "PID", "MOUNT POINT", "VERSION", "EXPIRES");
    sessions.forEach(s ->
        table.row(
            s.sid(),
            s.hostName(),
            s.processId(),
            s.mountPoint(),
            s.version(),
            s.expire() + (s.isStale() ? " (stale)" : "")));
    return table;
  }
}
