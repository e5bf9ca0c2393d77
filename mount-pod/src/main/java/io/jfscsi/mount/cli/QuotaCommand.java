package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.admin.QuotaAudit;
import io.jfscsi.core.admin.Reconfiguring;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.control.Scope;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Quota;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.options.OptionValues;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.Compatibility;
import io.jfscsi.core.volume.SettingEdit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "quota",
    description = "Set, show, delete and check quotas of directories, users and groups.",
    footer = {
      "  jfs quota set redis://redis/1 --path /teams/a --capacity 100G",
      "  jfs quota set redis://redis/1 --uid 1000 --inodes 1000000",
      "  jfs quota list redis://redis/1",
      "  jfs quota check redis://redis/1 --path /teams/a --repair"
    })
final class QuotaCommand extends Subcommand {
  /** A limit of 0 is none. */
  private record Row(
      String kind,
      String subject,
      long maxBytes,
      long usedBytes,
      long maxInodes,
      long usedInodes) {}

  private record Mismatch(
      String kind,
      String subject,
      long recordedBytes,
      long countedBytes,
      long recordedInodes,
      long countedInodes) {}

  @Parameters(
      index = "0",
      paramLabel = "ACTION",
      description = "set, get, delete (del), list (ls) or check.")
  String action = "";

  @Parameters(index = "1", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Option(
      names = "--path",
      paramLabel = "PATH",
      description = "A directory, from the volume's root.")
  @Nullable String path;

  @Option(names = "--uid", paramLabel = "ID", description = "A user other than root.")
  @Nullable Long uid;

  @Option(names = "--gid", paramLabel = "ID", description = "A group other than root's.")
  @Nullable Long gid;

  @Option(
      names = "--capacity",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInGib.class,
      description = "set: the space limit; a bare number is GiB, 0 is none.")
  @Nullable Long capacityBytes;

  @Option(names = "--inodes", paramLabel = "N", description = "set: the inode limit; 0 is none.")
  @Nullable Long inodes;

  @Option(names = "--create", description = "set: make the directory if it is missing.")
  boolean create;

  @Option(names = "--repair", description = "check: store the counted usage.")
  boolean repair;

  /** Usage is always counted from the entries. */
  @Option(names = "--strict", hidden = true)
  boolean strict;

  @Mixin Report report = new Report();

  @Override
  void run() throws FsException {
    String verb =
        switch (action) {
          case "set", "get", "delete", "list", "check" -> action;
          case "del" -> "delete";
          case "ls" -> "list";
          default -> throw misuse("the action comes first, and is set, get, delete, list or check");
        };
    requireSense(verb);
    try (Engine engine = connect(url)) {
      Setting setting = Metadata.loadSetting(engine);
      Compatibility.check(setting);
      if (verb.equals("set") && !(path != null ? setting.dirStats() : setting.userGroupQuota())) {
        setting =
            Reconfiguring.apply(
                engine,
                plain ->
                    new SettingEdit(plain)
                        .flag(path != null ? "DirStats" : "UserGroupQuota", true)
                        .setting(),
                true,
                StoreOptions.defaults());
      }
      boolean writes = verb.equals("set") || verb.equals("delete") || repair;
      try (Metadata meta = Metadata.open(engine, setting, MetaOptions.forTool(!writes), null)) {
        act(verb, engine, meta);
      }
    }
  }

  private void requireSense(String verb) {
    long subjects = Stream.of(path, uid, gid).filter(Objects::nonNull).count();
    if (subjects > 1 || (subjects == 0 && !verb.equals("list") && !verb.equals("check"))) {
      throw misuse("give one of --path, --uid and --gid");
    }
    if (Stream.of(uid, gid).anyMatch(id -> id != null && (id < 1 || id > 0xFFFF_FFFEL))) {
      throw misuse("an id is from 1 to 4294967294; root has no quota");
    }
    if (verb.equals("set")
        && ((capacityBytes == null && inodes == null) || (inodes != null && inodes < 0))) {
      throw misuse("give --capacity or --inodes, 0 or more");
    }
  }

  private void act(String verb, Engine engine, Metadata meta) throws FsException {
    var scope = new Scope(engine, meta, Caller.ROOT);
    QuotaId id = subject(meta, verb.equals("set") && create);
    if (id != null && verb.equals("set")) {
      meta.quotas()
          .set(
              id,
              new Limits(
                  Objects.requireNonNullElse(capacityBytes, -1L),
                  Objects.requireNonNullElse(inodes, -1L)));
    }
    Map<QuotaId, Quota> quotas = new HashMap<>(meta.quotas().all());
    // Users and groups are counted whether or not they were ever given a limit.
    quotas
        .entrySet()
        .removeIf(row ->
            id != null
                ? !row.getKey().equals(id)
                : row.getValue().limits().equals(Limits.NEVER_SET)
                    && row.getKey().kind() != QuotaId.Kind.DIRECTORY);
    if (id != null && quotas.isEmpty() && !(verb.equals("check") && path == null)) {
      throw new FsException(Errno.ENOENT, kind(id) + " " + name(id, scope) + " has no quota");
    }
    if (verb.equals("check")) {
      check(id, new QuotaAudit(engine, meta), meta.session().setting(), scope);
    } else if (id != null && verb.equals("delete")) {
      meta.quotas().delete(id);
    } else {
      list(quotas, scope);
    }
  }

  private @Nullable QuotaId subject(Metadata meta, boolean make) throws FsException {
    if (path == null) {
      return uid != null
          ? QuotaId.user(uid.intValue())
          : gid != null ? QuotaId.group(gid.intValue()) : null;
    }
    Node node =
        make
            ? meta.trees().mkdirs(Caller.ROOT, path, 0777)
            : meta.trees().resolve(Caller.ROOT, path);
    if (!node.attr().isDirectory() || Inodes.isTrash(node.inode())) {
      throw new FsException(Errno.ENOTDIR, path + " is not a directory that can have a quota");
    }
    return QuotaId.directory(node.inode());
  }

  private void list(Map<QuotaId, Quota> quotas, Scope scope) throws FsException {
    List<Row> rows = new ArrayList<>();
    for (Map.Entry<QuotaId, Quota> entry : quotas.entrySet()) {
      Quota quota = entry.getValue();
      rows.add(
          new Row(
              kind(entry.getKey()),
              name(entry.getKey(), scope),
              Math.max(0, quota.limits().spaceBytes()),
              quota.used().space(),
              Math.max(0, quota.limits().inodes()),
              quota.used().inodes()));
    }
    rows.sort(Comparator.comparing(Row::kind).thenComparing(Row::subject));
    var table = new Table("KIND", "SUBJECT", "SPACE", "USED", "USE", "INODES", "USED", "USE");
    rows.forEach(row ->
        table.row(
            row.kind,
            row.subject,
            row.maxBytes > 0 ? Table.size(row.maxBytes) : "-",
            Table.size(row.usedBytes),
            Table.share(row.usedBytes, row.maxBytes),
            row.maxInodes > 0 ? row.maxInodes : "-",
            row.usedInodes,
            Table.share(row.usedInodes, row.maxInodes)));
    report.print(out(), rows, table.hasRows() ? table : new Table().row("No quotas."));
  }

  private void check(@Nullable QuotaId id, QuotaAudit audit, Setting setting, Scope scope)
      throws FsException {
    if (path == null && !setting.userGroupQuota()) {
      throw new FsException(
          Errno.ENOENT, "the volume has no user or group quotas; --path checks a directory's");
    }
    List<Mismatch> rows = new ArrayList<>();
    for (QuotaAudit.Drift drift :
        id != null && path != null
            ? audit.checkDirectory(id.id(), repair)
            : audit.checkOwners(id, repair)) {
      rows.add(
          new Mismatch(
              kind(drift.quota()),
              name(drift.quota(), scope),
              drift.recorded().space(),
              drift.counted().space(),
              drift.recorded().inodes(),
              drift.counted().inodes()));
    }
    var table =
        new Table("KIND", "SUBJECT", "BYTES RECORDED", "COUNTED", "INODES RECORDED", "COUNTED");
    rows.forEach(row ->
        table.row(
            row.kind,
            row.subject,
            row.recordedBytes,
            row.countedBytes,
            row.recordedInodes,
            row.countedInodes));
    if (rows.isEmpty() || repair) {
      report.print(
          out(),
          rows,
          table,
          new Table().row(rows.isEmpty() ? "The recorded usage is right." : "Repaired."));
      return;
    }
    report.print(out(), rows, table);
    throw new FsException(Errno.EIO, "the recorded usage is wrong; --repair corrects it");
  }

  private static String kind(QuotaId id) {
    return id.kind().name().toLowerCase(Locale.ROOT);
  }

  private static String name(QuotaId id, Scope scope) throws FsException {
    return id.kind() == QuotaId.Kind.DIRECTORY
        ? scope.paths(id.id()).stream().findFirst().orElse("inode " + id.id())
        : Long.toString(id.id());
  }
}
