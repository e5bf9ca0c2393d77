package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.admin.StoreTrial;
import io.jfscsi.core.cache.Block;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.options.OptionValues;
import io.jfscsi.core.store.ObjectInfo;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.volume.SettingEdit;
import io.jfscsi.core.volume.StoreCheck;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "objbench",
    description = "Check that an object store does what a volume needs, and time it.",
    footer = "  ACCESS_KEY=... SECRET_KEY=... jfs objbench --storage minio http://minio:9000/test")
final class ObjectBenchCommand extends Subcommand {
  private record Outcome(List<StoreTrial.Finding> checks, List<Benchmark.Figure> figures) {}

  @Parameters(
      paramLabel = "ENDPOINT",
      description =
          "The bucket's URL, or a directory. The test objects get a prefix of their own, and are deleted again.")
  String bucket = "";

  @Option(
      names = "--storage",
      paramLabel = "TYPE",
      description = "s3, minio or file (the default).")
  String storage = "file";

  @Option(names = "--access-key", paramLabel = "KEY", description = "Default: ACCESS_KEY.")
  @Nullable String accessKey = System.getenv("ACCESS_KEY");

  @Option(names = "--secret-key", paramLabel = "KEY", description = "Default: SECRET_KEY.")
  @Nullable String secretKey = System.getenv("SECRET_KEY");

  @Option(names = "--session-token", paramLabel = "TOKEN", description = "Default: SESSION_TOKEN.")
  @Nullable String sessionToken = System.getenv("SESSION_TOKEN");

  @Option(
      names = {"--storage-class", "--sc"},
      paramLabel = "CLASS",
      description = "Of the test objects.")
  @Nullable String storageClass;

  @Option(
      names = "--shards",
      paramLabel = "N",
      description = "Buckets, numbered by %%d in the endpoint.")
  int shards;

  @Option(
      names = "--block-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInKib.class,
      description = "A bare number is KiB. Default: 4M.")
  long blockBytes = 4 * OptionValues.MIB;

  @Option(
      names = "--big-object-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInMib.class,
      description = "How much to write in blocks; a bare number is MiB. Default: 1G.")
  long bigBytes = OptionValues.GIB;

  @Option(
      names = "--small-object-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInKib.class,
      description = "A bare number is KiB. Default: 128K.")
  long smallBytes = 128 * OptionValues.KIB;

  @Option(names = "--small-objects", paramLabel = "N", description = "Default: 100.")
  int smallCount = 100;

  @Option(names = "--skip-functional-tests", description = "Only measure.")
  boolean skipChecks;

  @Option(
      names = {"-p", "--threads"},
      paramLabel = "N",
      description = "Default: 4.")
  int threads = 4;

  @Mixin Report report = new Report();

  @Override
  void run() throws FsException {
    var benchmark = new Benchmark(this, within("--threads", threads, 1, 200));
    MemorySegment block =
        MemorySegment.ofBuffer(
            Benchmark.noise(within("--block-size in bytes", blockBytes, 1, Block.MAX_BYTES)));
    MemorySegment small =
        MemorySegment.ofBuffer(
            Benchmark.noise(
                within("--small-object-size in bytes", smallBytes, 1, Block.MAX_BYTES)));
    int blocks = within("the number of blocks", Math.ceilDiv(bigBytes, blockBytes), 0, 1 << 24);
    Setting setting =
        new SettingEdit(Setting.empty())
            .text("Name", "jfs-objbench-" + UUID.randomUUID())
            .text("Storage", storage)
            .text("Bucket", bucket)
            .text("AccessKey", accessKey)
            .text("SecretKey", secretKey)
            .text("SessionToken", sessionToken)
            .text("StorageClass", storageClass)
            .number("Shards", shards)
            .setting();
    List<StoreTrial.Finding> findings;
    try (ObjectStore store =
        ObjectStores.open(
            setting,
            StoreOptions.defaults().withPatience(Duration.ofMinutes(1), Duration.ofSeconds(2)))) {
      StoreCheck.probeNew(store);
      try {
        findings = skipChecks ? List.of() : StoreTrial.run(store);
        putAndGet(benchmark, store, "blocks", blocks, block);
        putAndGet(benchmark, store, "small", smallCount, small);
        benchmark.time("Head small", smallCount, 0, index -> store.head("small/" + index));
        benchmark.time(
            "List small", Math.min(smallCount, 10), 0, _ -> store.list("small/", "", 1000));
        benchmark.time("Delete small", smallCount, 0, index -> store.delete("small/" + index));
      } finally {
        store.forEachPage(
            "", objects -> store.deleteAll(objects.stream().map(ObjectInfo::key).toList()));
      }
    }
    var checks = new Table("CHECK", "RESULT");
    findings.forEach(finding ->
        checks.row(finding.check(), Objects.requireNonNullElse(finding.failure(), "ok")));
    report.print(out(), new Outcome(findings, benchmark.figures()), checks, benchmark.table());
    if (findings.stream().anyMatch(finding -> finding.failure() != null)) {
      throw new FsException(Errno.EIO, "the store failed a check");
    }
  }

  private static void putAndGet(
      Benchmark benchmark, ObjectStore store, String kind, int count, MemorySegment data)
      throws FsException {
    benchmark.time(
        "Put " + kind, count, data.byteSize(), index -> store.put(kind + "/" + index, data, 0));
    // Each reader needs its own memory, because the bytes are checked against their checksum.
    Queue<MemorySegment> spare = new ConcurrentLinkedQueue<>();
    benchmark.time(
        "Get " + kind,
        count,
        data.byteSize(),
        index -> {
          MemorySegment into =
              Objects.requireNonNullElseGet(
                  spare.poll(), () -> Arena.ofAuto().allocate(data.byteSize()));
          store.get(kind + "/" + index, into, _ -> {});
          spare.add(into);
        });
  }
}
