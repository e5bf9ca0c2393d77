package io.jfscsi.core.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import io.jfscsi.core.testing.ServerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class DiskCacheTest extends CacheContract {
  private final Setting setting = MinioServer.setting("file", "unused");

  @Override
  BlockCache create(CacheOptions options) throws FsException {
    return new DiskCache(setting, options, 1 << 20, clock);
  }

  private BlockCache open() throws FsException {
    return open(Samples.cacheIn(folder.toString(), 1 << 20));
  }

  private Path file(int id) {
    return folder.resolve(setting.uuid() + "/raw/chunks/0/0/" + id + "_0_65536");
  }

  @Test
  void findsItsPrivateFilesAgainAndRemovesLeftovers() throws Exception {
    BlockCache first = open();
    put(first, 1);
    UUID identity = first.identity();
    first.close();
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file(1))))
        .isEqualTo("rw-------");
    Path leftover =
        Files.setLastModifiedTime(
            Files.createFile(Path.of(file(2) + ".tmp")), FileTime.fromMillis(0));
    BlockCache second = open();
    assertThat(hits(second, 1)).isTrue();
    assertThat(second.identity()).isEqualTo(identity);
    await().until(() -> second.blocks() == 1 && Files.notExists(leftover));
  }

  @Test
  void dropsFilesThatAreDamagedShortOrGone() throws Exception {
    BlockCache cache = open();
    List.of(1, 2, 3).forEach(id -> put(cache, id));
    Files.write(file(1), new byte[SIZE + 8]);
    Files.write(file(2), new byte[10]);
    Files.delete(file(3));
    assertThat(List.of(1, 2, 3)).noneMatch(id -> hits(cache, id));
    assertThat(cache.bytes()).isZero();
    assertThat(file(1).getParent()).isEmptyDirectory();
  }

  @Test
  void goesOnAfterItsDirectoryWasWiped() throws Exception {
    BlockCache cache = open();
    put(cache, 1);
    ServerProcess.deleteFolder(folder.resolve(setting.uuid()));
    assertThat(put(cache, 2) && hits(cache, 2)).isTrue();
  }

  @Test
  void anInterruptedReaderSpoilsNothingForOthers() throws Exception {
    BlockCache cache = open();
    assertThat(put(cache, 1) && hits(cache, 1)).isTrue();
    Thread.currentThread().interrupt();
    hits(cache, 1);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(hits(cache, 1)).isTrue();
  }

  @Test
  void spreadsOverTheDirectoriesOfAGlob() throws Exception {
    List<Path> disks =
        List.of(
            Files.createDirectory(folder.resolve("disk1")),
            Files.createDirectory(folder.resolve("disk2")));
    BlockCache cache = open(Samples.cacheIn(folder + "/disk*/cache", 1 << 20));
    assertThat(List.of(1, 2, 3, 4)).allMatch(id -> put(cache, id) && hits(cache, id));
    assertThat(disks)
        .allSatisfy(disk -> assertThat(disk).isDirectoryRecursivelyContaining("glob:**_0_65536"));
    Samples.assertFails(Errno.EINVAL, "ssd*", () -> open(Samples.cacheIn(folder + "/ssd*", 1)));
  }

  @Test
  void leavesTheFreeShareOfTheDiskAlone() throws Exception {
    BlockCache cache =
        open(
            new CacheOptions(
                List.of(folder.toString()),
                1 << 20,
                0,
                1,
                0600,
                CacheOptions.Verification.EXTEND,
                CacheOptions.Eviction.LRU,
                Duration.ZERO,
                Duration.ZERO));
    assertThat(put(cache, 1)).isFalse();
    assertThat(file(1)).doesNotExist();
    assertThat(DiskSpace.of(folder).bytes()).isEqualTo(Files.getFileStore(folder).getTotalSpace());
  }

  @Test
  void isBypassedWhileTheDiskHangs() throws Exception {
    BlockCache cache = open();
    put(cache, 1);
    put(cache, 2);
    // Opening a pipe hangs until its other end is opened.
    Files.delete(file(1));
    assertThat(new ProcessBuilder("mkfifo", file(1).toString()).start().waitFor()).isZero();
    CompletableFuture<Boolean> stuck = CompletableFuture.supplyAsync(() -> hits(cache, 1));
    await()
        .until(() -> {
          millis.addAndGet(5000);
          return !cache.contains(block(2));
        });
    assertThat(hits(cache, 2) || put(cache, 3)).isFalse();
    Files.newOutputStream(file(1)).close();
    assertThat(stuck.get()).isFalse();
    assertThat(hits(cache, 2)).isTrue();
  }
}
