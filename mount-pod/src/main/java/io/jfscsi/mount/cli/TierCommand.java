package io.jfscsi.mount.cli;

import com.google.gson.JsonObject;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.admin.Tiering;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.control.Replies;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "tier",
    description = "List storage tiers, move files between them, or recall archived files.",
    footer = {
      "  jfs config redis://redis/1 --tier 1 --storage-class GLACIER",
      "  jfs tier set redis://redis/1 /logs/2024 --tier 1 -r",
      "  jfs tier restore redis://redis/1 /logs/2024 -r --days 7"
    })
final class TierCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "ACTION", description = "list, set or restore.")
  String action = "";

  @Parameters(index = "1", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "PATH",
      description = "A file or directory, from the volume's root.")
  String path = "";

  @Option(
      names = "--tier",
      paramLabel = "ID",
      description = "set: the tier, which 'jfs config --tier' has defined.")
  int tier = -1;

  @Option(
      names = {"-r", "--recursive"},
      description = "Take in everything below a directory.")
  boolean recursive;

  @Option(
      names = {"-f", "--force"},
      description = "set: rewrite the objects of files that have this tier already.")
  boolean force;

  @Option(
      names = "--days",
      paramLabel = "N",
      description = "restore: how long the objects stay readable. Default: 3.")
  int days = 3;

  @Mixin Report report = new Report();

  @Override
  void run() throws FsException {
    if (action.equals("list")) {
      list();
      return;
    }
    boolean moving = action.equals("set");
    if (!moving && !action.equals("restore")) {
      throw misuse("the action comes first, and is list, set or restore");
    }
    if (path.isEmpty() || (moving ? tier < 0 : days < 1)) {
      throw misuse(moving ? "give a PATH and --tier" : "give a PATH, and at least one day");
    }
    try (Volume volume = Volume.open(url, VolumeOptions.forTool(!moving));
        Progress progress = progress(moving ? "Moving" : "Recalling", "objects")) {
      Node top = volume.meta().trees().resolve(Caller.ROOT, path);
      if (!moving) {
        new Tiering(volume, progress).restore(top, days, recursive);
      } else if (tiers(volume.setting()).stream().anyMatch(known -> known.id() == tier)) {
        new Tiering(volume, progress).move(top, tier, recursive, force);
      } else {
        throw new FsException(
            Errno.EINVAL, "the volume has no tier " + tier + "; 'jfs config --tier' defines one");
      }
      report.print(
          out(),
          Map.of("objects", progress.count()),
          new Table().row((moving ? "Objects moved: " : "Objects asked for: ") + progress.count()));
    }
  }

  private void list() throws FsException {
    try (Engine engine = connect(url)) {
      List<Replies.TierInfo> tiers = tiers(Metadata.loadSetting(engine));
      var table = new Table("TIER", "STORAGE CLASS", "TAG");
      tiers.forEach(known ->
          table.row(
              known.id(),
              known.storageClass().isEmpty() ? "(the bucket's)" : known.storageClass(),
              known.tag()));
      report.print(out(), Replies.JSON.toJsonTree(tiers), table);
    }
  }

  private static List<Replies.TierInfo> tiers(Setting setting) {
    JsonObject tiers = setting.object("Tiers");
    return tiers == null
        ? List.of(new Replies.TierInfo(0, setting.text("StorageClass"), ""))
        : tiers.asMap().values().stream()
            .map(json -> Replies.JSON.fromJson(json, Replies.TierInfo.class))
            .sorted(Comparator.comparingInt(Replies.TierInfo::id))
            .toList();
  }
}
