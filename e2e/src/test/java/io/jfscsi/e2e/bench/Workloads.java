package io.jfscsi.e2e.bench;

import io.jfscsi.e2e.fixture.FlatDump;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.PostgresOnFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Stream;

/** The groups of workloads. What is read back is checked. */
enum Workloads {
  LARGE_FILE {
    @Override
    void run(Lap lap) throws Exception {
      List<byte[]> pieces = Stream.generate(() -> lap.bytes(MIB)).limit(5).toList();
      int mebibytes = 1000 + lap.random.nextInt(100);
      Mount writing = lap.mount();
      lap.time(
          "write a large file, MiB/s",
          writing,
          mebibytes,
          () -> write(writing.resolve("big"), pieces, mebibytes));
      writing.unmount();
      Path cache = lap.rig.folder();
      Mount cold = lap.mount(cache);
      lap.time(
          "read it cold, MiB/s",
          cold,
          mebibytes,
          () -> read(cold.resolve("big"), pieces, mebibytes));
      lap.warmUp(cold.resolve("big"));
      cold.unmount();
      Lap.run("sync");
      Mount warm = lap.mount(cache);
      Thread.sleep(1000);
      lap.time(
          "read it from the disk cache, MiB/s",
          warm,
          mebibytes,
          () -> read(warm.resolve("big"), pieces, mebibytes));
      fio(
          lap,
          "random 4 KiB reads, cached, 4 jobs, /s",
          warm,
          4,
          30_000,
          "--rw=randread --bs=4k --direct=1");
      warm.unmount();
      Mount scattered = lap.mount();
      fio(
          lap,
          "random 128 KiB reads, cold, 4 jobs, /s",
          scattered,
          4,
          100,
          "--rw=randread --bs=128k --direct=1");
      fio(
          lap,
          "random 4 KiB writes then fsync, /s",
          scattered,
          1,
          3000,
          "--rw=randwrite --bs=4k --end_fsync=1");
    }
  },
  SMALL_FILES {
    @Override
    void run(Lap lap) throws Exception {
      var content = new LinkedHashMap<String, byte[]>();
      lap.names(lap.scaled(6000))
          .forEach(name -> content.put(name, lap.bytes(1000 + lap.random.nextInt(39_000))));
      var all = new ArrayList<>(content.keySet());
      List<String> few = List.copyOf(all.subList(0, all.size() / 4));
      Mount writing = lap.mount();
      Path one = Files.createDirectory(writing.resolve("one"));
      Path many = Files.createDirectory(writing.resolve("many"));
      lap.time(
          "write small files, /s",
          writing,
          few.size(),
          () -> Lap.each(few, 1, name -> Files.write(one.resolve(name), content.get(name))));
      lap.time(
          "write small files, 16 threads, /s",
          writing,
          all.size(),
          () -> Lap.each(all, 16, name -> Files.write(many.resolve(name), content.get(name))));
      try (FileChannel log =
          FileChannel.open(
              writing.resolve("log"), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
        lap.time(
            "append and fsync, /s",
            writing,
            few.size(),
            () ->
                Lap.each(
                    few,
                    1,
                    name -> {
                      log.write(ByteBuffer.wrap(content.get(name), 0, 1000));
                      log.force(true);
                    }));
      }
      writing.unmount();
      Mount reading = lap.mount();
      Lap.Step<Path> check =
          file ->
              require(
                  Arrays.equals(
                      Files.readAllBytes(file), content.get(file.getFileName().toString())),
                  file);
      lap.time(
          "read a folder of them cold, /s",
          reading,
          few.size(),
          () -> {
            try (Stream<Path> listing = Files.list(reading.resolve("one"))) {
              Lap.each(listing.toList(), 1, check);
            }
          });
      Collections.shuffle(all, lap.random);
      List<Path> shuffled = all.stream().map(reading.resolve("many")::resolve).toList();
      lap.time(
          "read them shuffled, cold, 16 threads, /s",
          reading,
          all.size(),
          () -> Lap.each(shuffled, 16, check));
      Thread.sleep(2000);
      lap.time("read them again, /s", reading, all.size(), () -> Lap.each(shuffled, 1, check));
    }
  },
  METADATA {
    @Override
    void run(Lap lap) throws Exception {
      List<String> all = lap.names(lap.scaled(16_000));
      List<String> few = all.subList(0, all.size() / 4);
      Mount mount = lap.mount();
      Path one = Files.createDirectory(mount.resolve("one"));
      Path many = Files.createDirectory(mount.resolve("many"));
      lap.time(
          "create, /s",
          mount,
          few.size(),
          () -> Lap.each(few, 1, name -> Files.createFile(one.resolve(name))));
      lap.time(
          "create, 16 threads in one folder, /s",
          mount,
          all.size(),
          () -> Lap.each(all, 16, name -> Files.createFile(many.resolve(name))));
      lap.time(
          "rename, /s",
          mount,
          few.size(),
          () ->
              Lap.each(
                  few,
                  1,
                  name ->
                      Files.move(
                          one.resolve(name),
                          one.resolve(name + "~"),
                          StandardCopyOption.ATOMIC_MOVE)));
      lap.time(
          "unlink, /s",
          mount,
          few.size(),
          () -> Lap.each(few, 1, name -> Files.delete(one.resolve(name + "~"))));
      lap.time(
          "mkdir, /s",
          mount,
          few.size(),
          () -> Lap.each(few, 1, name -> Files.createDirectory(one.resolve(name))));
      mount.unmount();
      Mount cold = lap.mount();
      Path listed = cold.resolve("many");
      lap.time(
          "ls -l, cold, entries/s",
          cold,
          all.size(),
          () -> require(Lap.run("ls", "-l", listed).lines().count() == all.size() + 1, listed));
      Thread.sleep(2000);
      lap.time(
          "stat again after 2 s, /s",
          cold,
          all.size(),
          () -> Lap.each(all, 1, name -> Files.size(listed.resolve(name))));
    }
  },
  SOURCE_TREE {
    @Override
    void run(Lap lap) throws Exception {
      int count = lap.scaled(3000);
      Path archive = lap.rig.folder().resolve("tree.tar");
      Lap.run("tar", "-cf", archive, "-C", tree(lap, count), ".");
      Mount writing = lap.mount();
      lap.time(
          "untar, files/s",
          writing,
          count,
          () ->
              Lap.run("tar", "-xf", archive, "-C", Files.createDirectory(writing.resolve("tree"))));
      writing.unmount();
      Mount cold = lap.mount();
      lap.time(
          "grep -r, cold, files/s",
          cold,
          count,
          () -> Lap.run("grep", "-rc", "", cold.resolve("tree")));
      Lap.run("tar", "-df", archive, "-C", cold.resolve("tree"));
      Thread.sleep(2000);
      lap.time("rm -rf, files/s", cold, count, () -> Lap.run("rm", "-rf", cold.resolve("tree")));
    }
  },
  PROGRAMS {
    @Override
    void run(Lap lap) throws Exception {
      int count = lap.scaled(2000);
      Path source = tree(lap, count);
      Lap.run("git", "-C", source, "init");
      Lap.run("git", "-C", source, "add", ".");
      Lap.run(
          "git",
          "-C",
          source,
          "-c",
          "user.name=bench",
          "-c",
          "user.email=bench@example.com",
          "commit",
          "-m",
          "Add files");
      Mount mount = lap.mount();
      lap.time(
          "git clone, files/s",
          mount,
          count,
          () -> Lap.run("git", "clone", "--no-local", source, mount.resolve("clone")));
      Thread.sleep(2000);
      lap.time(
          "git status, files/s",
          mount,
          count,
          () ->
              require(
                  Lap.run("git", "-C", mount.resolve("clone"), "status", "-s").isEmpty(), source));
      lap.time(
          "rsync -a, files/s",
          mount,
          count,
          () -> Lap.run("rsync", "-a", "--exclude=.git", source + "/", mount.resolve("copy")));
      int rows = count / 10;
      lap.time(
          "SQLite transactions, /s",
          mount,
          rows,
          () ->
              Lap.run(
                  "sqlite3",
                  mount.resolve("db"),
                  "create table t(x);" + "insert into t values (randomblob(500));".repeat(rows)));
    }
  },
  POSTGRES {
    @Override
    void run(Lap lap) throws Exception {
      Mount mount = lap.mount();
      PostgresOnFolder.initialize(mount.resolve("data"));
      PostgresOnFolder postgres = PostgresOnFolder.start(lap.rig, mount.resolve("data"));
      postgres.program("pgbench", "--initialize", "postgres").output();
      int each = lap.scaled(500);
      lap.time(
          "pgbench, 4 clients, /s",
          mount,
          4.0 * each,
          () ->
              postgres
                  .program("pgbench", "--client=4", "--transactions=" + each, "postgres")
                  .output());
      postgres.stop();
    }
  },
  HUGE_DIRECTORY {
    @Override
    void run(Lap lap) throws Exception {
      int count = 1_000_000;
      Mount mount = lap.mountLoaded(FlatDump.write(lap.rig.folder(), "file-", count));
      lap.time(
          "list a million names, /s",
          mount,
          count,
          () -> {
            try (Stream<Path> listing = Files.list(mount.path())) {
              require(
                  listing.filter(file -> file.getFileName().toString().startsWith("file-")).count()
                      == count,
                  mount.path());
            }
          });
      List<Path> some =
          lap.random
              .ints(lap.scaled(10_000), 0, count)
              .mapToObj(number -> mount.resolve("file-" + number))
              .toList();
      lap.time("stat random ones, /s", mount, some.size(), () -> Lap.each(some, 1, Files::size));
    }
  },
  STREAMS {
    @Override
    void run(Lap lap) throws Exception {
      List<byte[]> pieces = Stream.generate(() -> lap.bytes(MIB)).limit(5).toList();
      List<String> names = lap.names(16);
      int each = 50 + lap.random.nextInt(10);
      Mount writing = lap.mount();
      lap.time(
          "write 16 streams, MiB/s",
          writing,
          16.0 * each,
          () -> Lap.each(names, 16, name -> write(writing.resolve(name), pieces, each)));
      write(writing.resolve("big"), pieces, 256);
      writing.unmount();
      Mount reading = lap.mount();
      lap.time(
          "read 16 streams cold, MiB/s",
          reading,
          16.0 * each,
          () -> Lap.each(names, 16, name -> read(reading.resolve(name), pieces, each)));
      fio(
          lap,
          "read through mmap cold, MiB/s",
          reading,
          1,
          256,
          "--rw=read --bs=1m --ioengine=mmap");
      Lap.run(
          "fio",
          "--name=fragment",
          "--filename=" + reading.resolve("big"),
          "--rw=randwrite",
          "--bs=4k",
          "--number_ios=" + lap.scaled(4000),
          "--fsync=4");
      reading.unmount();
      Mount fragmented = lap.mount();
      fio(lap, "read a fragmented file cold, MiB/s", fragmented, 1, 256, "--rw=read --bs=1m");
    }
  };

  private static final int MIB = 1 << 20;

  abstract void run(Lap lap) throws Exception;

  private static void write(Path path, List<byte[]> pieces, int count) throws IOException {
    try (FileChannel file =
        FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      for (int n = 0; n < count; n++) {
        require(file.write(ByteBuffer.wrap(pieces.get(n % pieces.size()))) == MIB, path);
      }
      file.force(true);
    }
  }

  private static void read(Path path, List<byte[]> pieces, int count) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocateDirect(MIB);
    try (FileChannel file = FileChannel.open(path)) {
      for (int n = 0; n < count; n++) {
        require(
            file.read(buffer.clear()) == MIB
                && buffer.flip().equals(ByteBuffer.wrap(pieces.get(n % pieces.size()))),
            path);
      }
    }
  }

  private static void fio(Lap lap, String name, Mount mount, int jobs, int each, String flags)
      throws Exception {
    lap.time(
        name,
        mount,
        (double) jobs * each,
        () ->
            Lap.run(
                "fio",
                "--name=bench",
                "--filename=" + mount.resolve("big"),
                "--fallocate=none",
                "--numjobs=" + jobs,
                "--number_ios=" + each,
                "--randseed=" + lap.random.nextInt(1 << 30),
                List.of(flags.split(" "))));
  }

  private static Path tree(Lap lap, int count) throws IOException {
    Path root = lap.rig.folder();
    List<String> names = lap.names(count);
    for (int n = 0; n < count; n++) {
      Path folder = Files.createDirectories(root.resolve(n / 100 + "/" + n / 10));
      Files.write(
          folder.resolve(names.get(n)),
          lap.bytes((int) Math.exp(lap.random.nextGaussian(8.5, 1.2))));
    }
    return root;
  }

  private static void require(boolean right, Path path) {
    if (!right) {
      throw new AssertionError("wrong result for " + path);
    }
  }
}
