package io.jfscsi.e2e.client;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** A mount with {@code --fuse=libfuse}, next to an ordinary mount of the same volume. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LibfuseTest {
  private static final String LIBFUSE = "--fuse=libfuse";
  private static final String AS_USER = "setpriv --reuid=1000 --regid=1000 --clear-groups ";

  @AutoClose final Rig rig = new Rig();
  private final TestVolume volume = rig.format("--trash-days=0");
  private final Mount libfuse = volume.mount(LIBFUSE, "--enable-xattr");
  private final Mount device = volume.mount("--enable-xattr");

  /** Runs in the mount's root. {@code $other} is the ordinary mount. */
  private String shell(Mount mount, String script) {
    return Command.of("sh", "-ec", script)
        .env("other", device.path())
        .env("LC_ALL", "C")
        .in(mount.path())
        .output();
  }

  @Test
  void eachTransportReadsWhatTheOtherWrote() throws IOException {
    SampleTree.writeBelow(Files.createDirectory(libfuse.resolve("by-libfuse")));
    SampleTree.writeBelow(Files.createDirectory(device.resolve("by-device")));

    assertThat(SampleTree.foundBelow(device.resolve("by-libfuse")))
        .isEqualTo(SampleTree.expected(rig));
    assertThat(SampleTree.foundBelow(libfuse.resolve("by-device")))
        .isEqualTo(SampleTree.expected(rig));
  }

  @Test
  void randomOperationsGiveWhatALocalFolderGives() throws IOException {
    var operations = new RandomOperations(Long.getLong("seed", 1));
    Path model = rig.folder();
    Path mounted = Files.createDirectory(libfuse.resolve("model"));
    for (int step = 0; step < Integer.getInteger("steps", 500); step++) {
      RandomOperations.Operation operation = operations.any();
      assertThat(operation.applyBelow(mounted))
          .as("%d: %s", step, operation.description())
          .isEqualTo(operation.applyBelow(model));
    }
    assertThat(Trees.describe(device.resolve("model"))).isEqualTo(Trees.describe(model));
  }

  @Test
  void aLongListingIsComplete() {
    assertThat(
            shell(libfuse, "mkdir wide; cd wide; seq 400 | xargs touch; ls -a | sort -u | wc -l"))
        .isEqualTo("402");
  }

  @Test
  void oneTimeCanBeSetWithoutTheOther() {
    assertThat(
            shell(
                libfuse, "touch -d @100 timed; touch -m -d @200.5 timed; stat -c '%X %.1Y' timed"))
        .isEqualTo("100 200.5");
  }

  @Test
  void anOpenFileOutlivesItsNameAndAReplacement() {
    assertThat(
            shell(
                libfuse,
                """
                echo unlinked >gone; echo old >swapped
                exec 3<gone 4<swapped
                rm gone; ln swapped kept
                echo the-new-one >$other/next; mv $other/next $other/swapped
                cat swapped - <&4; cat <&3
                """))
        .isEqualTo("the-new-one\nold\nunlinked");
  }

  @Test
  void locksAndAppendsHoldAcrossMounts() throws IOException {
    String script =
        "exec 9>>journal; for i in $(seq 25); do flock 9; echo $PWD $i >&9; flock -u 9; done";
    var concurrent = CompletableFuture.runAsync(() -> shell(device, script));
    shell(libfuse, script);
    concurrent.join();

    assertThat(Files.readAllLines(libfuse.resolve("journal"))).hasSize(50).doesNotHaveDuplicates();
  }

  @Test
  void aRecordLockShowsTheLastHoldersWritesAndEndsWithClose() throws IOException {
    Files.writeString(device.resolve("record"), "a");
    try (var theirs = FileChannel.open(device.resolve("record"), READ, WRITE)) {
      try (var ours = FileChannel.open(libfuse.resolve("record"), READ, WRITE)) {
        var seen = ByteBuffer.allocate(2);
        ours.read(seen, 0);
        try (var _ = theirs.lock(0, 1, false)) {
          theirs.write(ByteBuffer.wrap(new byte[] {'b'}), 0);
          assertThat(ours.tryLock(0, 1, true)).isNull();
        }
        assertThat(ours.tryLock(0, 1, false)).isNotNull();
        ours.read(seen, 0);
        assertThat(seen.array()).containsExactly('a', 'b');
        assertThat(theirs.tryLock(0, 1, true)).isNull();
      }
      assertThat(theirs.tryLock(0, 1, false)).isNotNull();
    }
  }

  @Test
  void aWaitForALockEndsOnASignalAndAFlockWithItsFile() {
    assertThat(
            shell(
                libfuse,
                """
                touch guard
                flock $other/guard flock --timeout=0.3 guard true || echo gave up
                flock guard true
                flock --timeout=60 $other/guard echo free
                """))
        .isEqualTo("gave up\nfree");
  }

  @Test
  void aUsersWriteClearsSetuid() {
    assertThat(
            shell(
                libfuse,
                "touch tool; chmod 4777 tool; "
                    + AS_USER
                    + "sh -c 'echo x >>tool'; stat -c %a tool"))
        .isEqualTo("777");
  }

  @Test
  void aNameThatIsNotUtf8IsRefused() {
    assertThat(
            shell(
                libfuse,
                "mkdir odd; touch odd/$(printf '\\377') 2>&1 | grep -o 'Invalid argument'; ls $other/odd"))
        .isEqualTo("Invalid argument");
  }

  @Test
  void commandsWorkThroughTheControlFile() {
    shell(libfuse, "mkdir -p doomed/a; touch doomed/a/b");
    Client.JFS.command("rmr", "--yes", libfuse.resolve("doomed")).output();
    assertThat(libfuse.resolve("doomed")).doesNotExist();
  }

  @Test
  void sharedMappingsNeedTheOpenCacheAndThenPassFsx() throws IOException {
    try (var file = FileChannel.open(Files.writeString(libfuse.resolve("mapped"), "x"))) {
      assertThatThrownBy(() -> file.map(FileChannel.MapMode.READ_ONLY, 0, 1))
          .hasMessageContaining("No such device");
    }
    Mount cached = volume.mount(LIBFUSE, "--open-cache=1s");
    assertThat(
            Command.of(
                    "fsx",
                    "-f",
                    Checkout.file("e2e/src/test/resources/fsx.toml"),
                    "-P",
                    rig.folder())
                .with("-S", 1, "-N", 400, cached.resolve("fsx"))
                .output())
        .contains("A-OK");
    cached.unmount();
  }

  @Test
  void aclsAreEnforcedAndASignalUnmountsCleanly() {
    Mount mount = rig.format(Client.JFS, MetaEngine.SQLITE, "--enable-acl").mount(LIBFUSE);
    String read = AS_USER + "cat shared/file 2>&1 || true\n";
    assertThat(
            shell(
                mount,
                "umask 077; mkdir -m 755 shared; setfacl -d -m u:1000:r shared; echo text >shared/file\n"
                    + read
                    + "setfacl -m u:1000:- shared/file\n"
                    + read))
        .isEqualTo("text\ncat: shared/file: Permission denied");

    mount.process().destroy();

    assertThat(mount.process().onExit().join().exitValue()).isZero();
    assertThat(mount.isMounted()).isFalse();
  }
}
