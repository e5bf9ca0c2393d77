package io.jfscsi.mount.cli;

import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Report;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.options.OptionValues;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "bench",
    description =
        "Time big files, small files and stat in a directory. Reads skip the kernel's cache, but may hit the client's.",
    footer = {"  jfs bench /mnt/jfs", "  jfs bench -p 4 --big-file-size 0 /mnt/jfs"})
final class BenchCommand extends Subcommand {
  private static final int POSIX_FADV_DONTNEED = 4;

  @Parameters(
      paramLabel = "PATH",
      description = "A directory on any file system. The test files are removed again.")
  Path path = Path.of("");

  @Option(
      names = "--block-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInMib.class,
      description = "Of each read and write; a bare number is MiB. Default: 1M.")
  long blockBytes = OptionValues.MIB;

  @Option(
      names = "--big-file-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInMib.class,
      description = "One for each thread; 0 skips them. Default: 1G.")
  long bigBytes = OptionValues.GIB;

  @Option(
      names = "--small-file-size",
      paramLabel = "SIZE",
      converter = OptionValues.SizeInKib.class,
      description = "A bare number is KiB. Default: 128K.")
  long smallBytes = 128 * OptionValues.KIB;

  @Option(
      names = "--small-file-count",
      paramLabel = "N",
      description = "For each thread. Default: 100.")
  int smallCount = 100;

  @Option(
      names = {"-p", "--threads"},
      paramLabel = "N",
      description = "Default: 1.")
  int threads = 1;

  @Mixin Report report = new Report();

  @Override
  void run() throws FsException, IOException {
    ByteBuffer block = Benchmark.noise(within("--block-size in bytes", blockBytes, 1, 64 << 20));
    var benchmark = new Benchmark(this, within("--threads", threads, 1, 1024));
    int smallFiles = threads * within("--small-file-count", smallCount, 0, 1_000_000);
    Path directory = Files.createTempDirectory(path.toRealPath(), "jfs-bench-");
    try {
      writeAndRead(benchmark, "big", directory, bigBytes > 0 ? threads : 0, bigBytes, block);
      writeAndRead(benchmark, "small", directory, smallFiles, smallBytes, block);
      benchmark.time(
          "Stat small files",
          smallFiles,
          0,
          index -> Files.size(directory.resolve("small" + index)));
    } finally {
      try (var files = Files.newDirectoryStream(directory)) {
        for (Path file : files) {
          Files.delete(file);
        }
      }
      Files.delete(directory);
    }
    report.print(out(), benchmark.figures(), benchmark.table());
  }

  private static void dropCachedPages(Path file) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      int descriptor =
          Libc.OPEN.require(
              "cannot open " + file, arena.allocateFrom(file.toString()).address(), Libc.O_CLOEXEC);
      var _ = Libc.POSIX_FADVISE.call(descriptor, 0, 0, POSIX_FADV_DONTNEED);
      var _ = Libc.CLOSE.call(descriptor);
    }
  }

  private static void writeAndRead(
      Benchmark benchmark, String kind, Path directory, int count, long size, ByteBuffer block)
      throws FsException, IOException {
    benchmark.time(
        "Write " + kind + " files",
        count,
        size,
        index -> {
          try (var file =
              FileChannel.open(
                  directory.resolve(kind + index),
                  StandardOpenOption.CREATE_NEW,
                  StandardOpenOption.WRITE)) {
            for (long left = size; left > 0; ) {
              left -= file.write(block.slice(0, (int) Math.min(left, block.capacity())));
            }
            file.force(true);
          }
        });
    for (int index = 0; index < count; index++) {
      dropCachedPages(directory.resolve(kind + index));
    }
    benchmark.time(
        "Read " + kind + " files",
        count,
        size,
        index -> {
          try (var file = FileChannel.open(directory.resolve(kind + index))) {
            // The bytes are not looked at, so all threads share the buffer.
            for (long left = size; left > 0; ) {
              int read = file.read(block.duplicate());
              if (read < 0) {
                throw new EOFException(
                    directory.resolve(kind + index) + " is shorter than it was written");
              }
              left -= read;
            }
          }
        });
  }
}
