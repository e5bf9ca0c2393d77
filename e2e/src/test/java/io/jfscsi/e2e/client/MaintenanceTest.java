package io.jfscsi.e2e.client;

import static io.jfscsi.e2e.fixture.Client.JFS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.FsException;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The commands that check, repair and back up a volume, on what a mount wrote. */
class MaintenanceTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @AutoClose final Rig rig = new Rig();

  @Test
  void theVolumeComesBackFromItsBucketAfterRedisIsLost() throws Exception {
    String bucket = MinioServer.shared().newBucketUrl();
    TestVolume lost = rig.format(JFS, MetaEngine.REDIS.newDatabase(rig), bucket);
    Mount writer = lost.mount("--enable-xattr", "--backup-meta=0");
    SampleTree.writeBelow(writer.path());
    writer.unmount();
    Mount keeper = lost.mount("--backup-meta=5m");
    Path backup = downloadBackup(bucket);
    keeper.abort();
    Command.of("redis-cli", "-u", lost.metaUrl(), "shutdown", "nosave").output();

    var restored = new TestVolume(rig, MetaEngine.REDIS.newDatabase(rig));
    assertThat(JFS.command("load", restored.metaUrl(), backup).output()).contains("--secret-key");
    restored.command(JFS, "config", "--secret-key", MinioServer.SECRET_KEY).output();

    Mount mount = restored.mount("--enable-xattr");
    Files.writeString(mount.resolve("afterwards"), "written after the restore");
    assertThat(SampleTree.foundBelow(mount.path())).isEqualTo(SampleTree.expected(rig));
    restored.command(JFS, "fsck").output();
  }

  private Path downloadBackup(String bucket) throws FsException, IOException {
    var keys = new ArrayList<String>();
    try (ObjectStore store =
        ObjectStores.open(MinioServer.setting("minio", bucket), StoreOptions.defaults())) {
      await("a backup")
          .pollInSameThread()
          .atMost(PATIENCE)
          .until(() -> {
            store.forEachPage("meta/", page -> page.forEach(object -> keys.add(object.key())));
            return !keys.isEmpty();
          });
      return Files.write(rig.folder().resolve("backup.json.gz"), store.get(keys.getFirst()));
    }
  }

  @Test
  void aVolumeIsCheckedCleanedRestoredAndDestroyed() throws IOException {
    Path store = rig.folder();
    TestVolume volume = rig.formatOnFiles(JFS, MetaEngine.REDIS, store);
    Mount mount =
        volume.mount(
            "--enable-xattr",
            "--backup-meta=0",
            "--entry-cache=0",
            "--dir-entry-cache=0",
            "--attr-cache=0");
    SampleTree.writeBelow(mount.path());
    Files.write(mount.resolve("victim"), new byte[777]);

    Path leak = Files.writeString(store.resolve("demo/chunks/0/0/999_0_4"), "leak");
    Files.setLastModifiedTime(leak, FileTime.from(Instant.now().minus(Duration.ofDays(1))));
    assertThat(volume.command(JFS, "gc").output()).containsPattern("leaked +1 ");
    assertThat(volume.command(JFS, "gc", "--delete").run().err())
        .contains("not confirmed", "--yes");
    assertThat(leak).exists();
    volume.command(JFS, "gc", "--compact", "--delete", "--yes").output();
    assertThat(leak).doesNotExist();

    Command.of("rm", "-r", mount.resolve("sample/deep/er")).output();
    List<String> hours = Trees.names(mount.resolve(".trash"));
    JFS.command("restore", "--put-back", volume.metaUrl(), hours).output();
    Files.delete(mount.resolve("sample/deleted"));
    assertThat(SampleTree.foundBelow(mount.path())).isEqualTo(SampleTree.expected(rig));

    volume.command(JFS, "fsck").output();
    Command.of("find", store, "-name", "*_0_777", "-delete").output();
    Command.Result damaged = volume.command(JFS, "fsck").run();
    assertThat(damaged.exitCode()).isEqualTo(1);
    assertThat(damaged.out()).containsPattern("(?m)^/victim .* is missing$");

    String uuid = Files.readString(store.resolve("demo/juicefs_uuid"));
    assertThat(JFS.command("destroy", "--yes", volume.metaUrl(), uuid).run().err())
        .contains("live session");
    mount.unmount();
    assertThat(JFS.command("destroy", volume.metaUrl(), uuid).input("n\n").run().err())
        .contains("not confirmed");
    JFS.command("destroy", volume.metaUrl(), uuid).input("y\n").output();
    assertThat(Command.of("find", store, "-type", "f").output()).isEmpty();
    assertThat(Command.of("redis-cli", "-u", volume.metaUrl(), "dbsize").output()).isEqualTo("0");
  }

  @Test
  void aPipeMovesAVolumeToAnotherEngine() throws IOException {
    TestVolume old = rig.format();
    old.command(JFS, "config", "--changelog").output();
    Mount writer = old.mount("--enable-xattr", "--backup-meta=0");
    SampleTree.writeBelow(writer.path());
    writer.unmount();
    var moved = new TestVolume(rig, MetaEngine.SQLITE.newDatabase(rig));

    shell("$0 dump --keep-secret-key $1 | $0 load $2", old.metaUrl(), moved.metaUrl());

    assertThat(SampleTree.foundBelow(moved.mount("--enable-xattr").path()))
        .isEqualTo(SampleTree.expected(rig));
    assertThat(shell("$0 changelog --from 1 $1 | head -n 1", old.metaUrl())).startsWith("2: ");
  }

  /**
   * In namespaces of its own, because a machine without udev keeps /dev/fuse to root, and the
   * checkout may be closed to other users.
   */
  @Test
  void aUserTriesItWithNoServerAndNoRoot() {
    String setUp =
        """
        umount --all --lazy --no-canonicalize --types fuse.juicefs || true
        mount -t tmpfs -o mode=1777 home $0 && cd $0
        mknod -m 666 fuse c 10 229 && mount --bind fuse /dev/fuse
        mkdir dist && mount --bind $1 dist
        exec setpriv --reuid=65534 --regid=65534 --clear-groups \
          env -i HOME=$0 PATH=$0/dist/bin:/usr/bin:/bin sh -ec "$2"
        """;
    String trial =
        """
        jfs format sqlite3://demo.db demo >&2
        jfs mount -d sqlite3://demo.db ./mnt >&2
        echo hello >mnt/greeting
        jfs clone mnt/greeting mnt/copy
        jfs rmr --yes mnt/greeting
        jfs umount ./mnt
        ls mnt
        jfs mount -d sqlite3://demo.db ./mnt >&2
        stat -c '%n %u' mnt/* && cat mnt/copy
        jfs umount ./mnt
        jfs fsck sqlite3://demo.db >&2
        """;
    Path dist = Checkout.built("dist/bin/jfs").getParent().getParent();

    String output =
        Command.of("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
            .with("sh", "-ec", setUp, "/mnt", dist, trial)
            .output();

    assertThat(output).isEqualTo("mnt/copy 65534\nhello");
  }

  private static String shell(String script, Object... arguments) {
    return Command.of("sh", "-fc", script, JFS.program(), arguments).output();
  }
}
