package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.maintenance.Dump;
import io.jfscsi.core.maintenance.DumpCodec;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.volume.Secrets;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "dump",
    description = "Write a volume's metadata as JSON, for a backup or to change the engine.",
    footer = {
      "  jfs dump redis://redis/1 meta.json.gz",
      "  jfs dump redis://redis/1 --subdir /projects | less"
    })
final class DumpCommand extends Subcommand {
  private static final Logger LOG = LoggerFactory.getLogger(DumpCommand.class);

  @Parameters(index = "0", paramLabel = "META-URL", description = META_URL)
  String url = "";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "FILE",
      description = "Compressed if it ends in .gz or .zstd. Default: standard output.")
  String file = "-";

  @Option(names = "--subdir", paramLabel = "PATH", description = "Dump only this directory.")
  String subdir = "";

  @Option(names = "--keep-secret-key", description = "Keep the store's credentials in the dump.")
  boolean keepSecrets;

  @Option(names = "--skip-trash", description = "Leave the trash out.")
  boolean skipTrash;

  @Mixin Threads threads = new Threads(4);

  /** Accepted so that JuiceFS command lines work; reads are always batched. */
  @Option(names = "--fast", hidden = true)
  boolean fast;

  @Option(names = "--binary", hidden = true)
  boolean binary;

  @Override
  void run() throws FsException, IOException {
    if (binary) {
      throw misuse("--binary is not supported; a FILE that ends in .zstd is as compact");
    }
    try (Engine engine = connect(url);
        Progress progress = progress("Dumping", "entries")) {
      Setting setting = Metadata.loadSetting(engine);
      var dump =
          new Dump(
              engine,
              new Dump.Options(root(engine, setting), keepSecrets, skipTrash, threads.count(this)));
      if (subdir.isEmpty()) {
        progress.total(
            Objects.requireNonNullElse(engine.get(new Key.Count(Counter.USED_INODES)), 0L));
      }
      // System.out would hide a full disk or a closed pipe.
      long entries =
          file.equals("-")
              ? dump.writeTo(new FileOutputStream(FileDescriptor.out), progress)
              : save(dump, progress);
      boolean stripped = !keepSecrets && !Secrets.withoutCredentials(setting).equals(setting);
      LOG.info(
          "dumped {} entries of {}{}",
          entries,
          setting,
          stripped ? ", without the store's credentials" : "");
    }
  }

  private long root(Engine engine, Setting setting) throws FsException {
    if (subdir.isEmpty()) {
      return Inodes.ROOT;
    }
    try (Metadata meta = Metadata.open(engine, setting, MetaOptions.forTool(true), null)) {
      Node node = meta.trees().resolve(Caller.ROOT, subdir);
      if (!node.attr().isDirectory() || node.inode() == Inodes.TRASH) {
        throw new FsException(
            Errno.ENOTDIR, "'" + subdir + "' is not a directory that can be dumped");
      }
      return node.inode();
    }
  }

  /**
   * An earlier dump is replaced only by a whole one. Only its owner may read it: it can hold keys.
   */
  private long save(Dump dump, Progress progress) throws FsException, IOException {
    Path path = Path.of(file).toAbsolutePath();
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      return write(dump, path, progress);
    }
    Path real = Files.exists(path) ? path.toRealPath() : path;
    Path partial =
        Files.createTempFile(
            Objects.requireNonNull(real.getParent()).toRealPath(), ".jfs-dump-", ".tmp");
    partial.toFile().deleteOnExit();
    try {
      long entries = write(dump, partial, progress);
      try (FileChannel written = FileChannel.open(partial, StandardOpenOption.WRITE)) {
        written.force(true);
      }
      Files.move(partial, real, StandardCopyOption.ATOMIC_MOVE);
      return entries;
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private long write(Dump dump, Path path, Progress progress) throws FsException, IOException {
    try (OutputStream out = DumpCodec.forFileName(file).compress(Files.newOutputStream(path))) {
      return dump.writeTo(out, progress);
    }
  }
}
