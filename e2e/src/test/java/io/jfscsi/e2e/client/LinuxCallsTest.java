package io.jfscsi.e2e.client;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Calls and mount options that pjdfstest and fsx leave out. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LinuxCallsTest {
  private static final int RENAME_NOREPLACE = 1;
  private static final int RENAME_EXCHANGE = 2;
  @AutoClose final Rig rig = new Rig(Duration.ofMinutes(10));
  private final Path store = rig.folder();
  private final TestVolume volume =
      rig.formatOnFiles(Client.JFS, MetaEngine.REDIS, store, "--enable-acl", "--trash-days=0");
  private final Mount mount = volume.mount("--enable-ioctl");
  private final Mount other = volume.mount();

  @Test
  void seekFindsHolesAndData() {
    assertThat(
            shell("xfs_io -f -c 'pwrite -q 1m 1m' -c 'pwrite -q 65m 1m' -c 'seek -a -r 0' sparse")
                .split("\\s+"))
        .endsWith(
            "HOLE",
            "0",
            "DATA",
            "1048576",
            "HOLE",
            "2097152",
            "DATA",
            "68157440",
            "HOLE",
            "69206016");
  }

  @Test
  void fallocateExtendsZeroesAndPunches() {
    shell(
        "printf 0123456789 >zeroed; fallocate -z -o 1 -l 2 zeroed; fallocate -p -o 5 -l 1 zeroed");
    shell("fallocate -l 12 zeroed; fallocate -n -l 100 zeroed");
    assertThat(other.resolve("zeroed"))
        .hasBinaryContent("0..34.6789..".replace('.', '\0').getBytes(UTF_8));
  }

  @Test
  void copyFileRangeStoresNothingNew() throws IOException {
    byte[] data = Trees.randomBytes(1, 5 << 20);
    Files.write(mount.resolve("original"), data);
    Set<String> before = Trees.describe(store).keySet();
    shell("xfs_io -f -c 'copy_range original' copy");
    assertThat(Trees.describe(store).keySet()).isSubsetOf(before);
    Files.delete(mount.resolve("original"));
    assertThat(Files.readAllBytes(other.resolve("copy"))).isEqualTo(data);
  }

  @Test
  void aTemporaryFileHasNoNameUntilItIsLinked() throws IOException {
    shell(
        "mkdir tmp; xfs_io -T -c 'pwrite -q 0 5' tmp; xfs_io -T -c 'pwrite -q -S 0x61 0 3' -c 'flink tmp/kept' tmp");
    assertThat(Trees.names(other.resolve("tmp"))).containsExactly("kept");
    assertThat(other.resolve("tmp/kept")).hasContent("aaa");
  }

  @Test
  void aSynchronousWriteIsStoredWhenItReturns() throws IOException {
    try (var open = FileChannel.open(mount.resolve("sync"), CREATE, WRITE, SYNC)) {
      open.write(UTF_8.encode("stored"));
      assertThat(other.resolve("sync")).hasContent("stored");
    }
  }

  @Test
  void anOpenFileInTheTrashCanBeOpenedAgainThroughProc() {
    Command script =
        Command.of("bash", "-ec", "exec 3<>file; rm file; echo kept 1<>/proc/self/fd/3; cat <&3");

    assertThat(script.in(rig.format().mount().path()).output()).isEqualTo("kept");
  }

  @Test
  void anUnlinkedFileWorksWhileItIsOpen() {
    assertThat(
            shell(
                "exec 3>gone 4<gone; echo one >&3; rm gone; echo two >&3; cat <&4; stat -Lc %h /dev/fd/3"))
        .isEqualTo("one\ntwo\n0");
  }

  @Test
  void renameCanRefuseToReplaceOrExchange() throws Throwable {
    shell("echo file >left; mkdir right; echo inside >right/entry");
    assertThat(rename("left", "right/entry", RENAME_NOREPLACE)).isEqualTo(-1);
    assertThat(rename("left", "right", RENAME_EXCHANGE)).isZero();
    assertThat(other.resolve("right")).hasContent("file");
    assertThat(other.resolve("left/entry")).hasContent("inside");
  }

  @Test
  void immutableAndAppendOnlyFlagsBindEveryMount() {
    shell(
        "echo fixed >fixed; echo first >growing; chattr +i fixed; chattr +a growing; echo second >>growing");
    for (String change :
        List.of(
            "echo x >>fixed",
            "rm -f fixed",
            "mv fixed moved",
            "chmod 600 fixed",
            "echo x >growing",
            "rm -f growing")) {
      assertThat(Command.of("sh", "-c", change).in(other.path()).run().err())
          .as(change)
          .contains("not permitted");
    }
    assertThat(shell("lsattr -l fixed; chattr -i fixed; rm fixed; cat growing"))
        .contains("Immutable")
        .endsWith("first\nsecond");
  }

  @Test
  void aclsGrantAccessAndAreInherited() {
    shell("mkdir -m 700 team; setfacl -m u:1234:rx,d:u:1234:r team; echo plan >team/plan");
    assertThat(as(1234, "cat", other.resolve("team/plan")).output()).isEqualTo("plan");
    assertThat(as(1234, "tee", other.resolve("team/plan")).run().err())
        .contains("Permission denied");
    assertThat(as(4321, "cat", other.resolve("team/plan")).run().err())
        .contains("Permission denied");
  }

  @Test
  void squashingChangesWhoOwnsNewFiles() throws IOException {
    shell("mkdir -m 777 drop");
    Mount rootSquash = volume.mount("--root-squash=70:71");
    as(0, "touch", rootSquash.resolve("drop/a")).output();
    as(1234, "touch", rootSquash.resolve("drop/b")).output();
    as(1234, "touch", volume.mount("--all-squash=80:81").resolve("drop/c")).output();
    assertThat(shell("stat -c %u:%g drop/*")).isEqualTo("70:71\n1234:1234\n80:81");
  }

  @Test
  void readingSetsTheAccessTimeOnlyWhenAskedTo() throws IOException {
    shell("echo a >unread; echo b >read; touch -d @1000 unread read; cat unread");
    Mount relatime = volume.mount("--atime-mode=relatime");
    Files.readString(relatime.resolve("read"));
    relatime.unmount();
    assertThat(Command.of("stat", "-c", "%X", "unread", "read").in(other.path()).output())
        .matches("1000\n\\d{10}");
  }

  @Test
  void onlyStrictatimeNotesASecondReadAlsoFromThePageCache() throws IOException {
    for (String mode : List.of("relatime", "strictatime")) {
      shell("echo a >" + mode);
      Path file = volume.mount("--atime-mode=" + mode, "--attr-cache=0").resolve(mode);
      Files.readString(file);
      var first = (FileTime) Files.getAttribute(file, "lastAccessTime");
      await().until(() -> Instant.now().isAfter(first.toInstant().plusMillis(1100)));
      Files.readString(file);
      assertThat(Files.getAttribute(file, "lastAccessTime").equals(first))
          .as(mode)
          .isEqualTo(mode.equals("relatime"));
    }
  }

  @Test
  void fileCapabilitiesNeedTheirFlagAndEndWithAWrite() {
    Path program = volume.mount("--enable-cap").resolve("program");
    String netRaw = "0x0100000200200000000000000000000000000000";
    var set = List.of("setfattr", "-n", "security.capability", "-v", netRaw);
    Command get = Command.of("getfattr", "-e", "hex", "-n", "security.capability", program);
    shell("echo code >program");
    assertThat(Command.of(set, mount.resolve("program")).run().err()).contains("not supported");
    Command.of(set, program).output();
    assertThat(get.output()).contains(netRaw);
    assertThat(shell("getfattr -m - program")).isEmpty();
    Command.of("tee", "-a", program).input("more").output();
    assertThat(get.run().err()).contains("No such attribute");
  }

  @Test
  void anOpenFileDescriptionsLockBindsItsOwnProcessAndEndsOnlyWithItsLastDescriptor() {
    String script =
        """
        use Fcntl;
        my ($try, $wait) = (37, 38); # F_OFD_SETLK, F_OFD_SETLKW
        sub take { fcntl $_[0], $_[1], my $range = pack 'ssx4qqix4', F_WRLCK, 0, 0, 10, 0 }
        open my $holder, '+>', $ARGV[0] or die;
        open my $near, '+<', $ARGV[0] or die;
        open my $far, '+<', $ARGV[1] or die;
        take $holder, $try or die 'a free range was refused';
        take $near, $try and die 'shared within the process';
        open my $copy, '+<&', $holder or die;
        close $near;
        close $holder;
        take $far, $try and die 'ended by the close of another descriptor';
        syswrite $copy, 'held';
        close $copy;
        take $far, $wait or die;
        print <$far>;
        """;
    assertThat(
            Command.of("perl", "-e", script, mount.resolve("ofd"), other.resolve("ofd")).output())
        .isEqualTo("held");
  }

  @Test
  void aLargeDirectAppendKeepsItsOrderWhenAsynchronousRequestsAreAskedFor() throws IOException {
    Path source = Files.write(rig.folder().resolve("source"), Trees.randomBytes(1, 16 << 20));
    Path log = volume.mount("-oasync_dio").resolve("direct");
    Command.of("xfs_io", "-fad", "-c", "pwrite -q -i " + source + " -b 16m 0 16m", log).output();
    assertThat(Files.mismatch(other.resolve("direct"), source)).isEqualTo(-1);
  }

  @Test
  void aReadOnlyMountOfASubdirectoryShowsOnlyThatAndRefusesWrites() throws IOException {
    shell("mkdir -p apps/web; echo page >apps/web/index");
    Mount web = volume.mount("--subdir=apps/web", "--read-only");
    assertThat(Trees.names(web.path())).contains("index").doesNotContain("apps");
    assertThatThrownBy(() -> Files.writeString(web.resolve("index"), "x"))
        .hasMessageContaining("Read-only");
  }

  @Test
  void namesNeedNotBeText() {
    shell("mkdir bytes; touch \"bytes/$(printf 'a\\377\\nb')\"");
    assertThat(Command.of("ls", "-b", other.resolve("bytes")).output()).isEqualTo("a\\377\\nb");
  }

  @Test
  void aListingThatIsEmptiedAsItGoesMissesNoEntry() throws IOException {
    shell("mkdir many; cd many; seq 3000 | xargs touch");
    try (var entries = Files.newDirectoryStream(other.resolve("many"))) {
      for (Path entry : entries) {
        Files.delete(entry);
      }
    }
    assertThat(other.resolve("many")).isEmptyDirectory();
  }

  private String shell(String script) {
    return Command.of("sh", "-ec", script).in(mount.path()).output();
  }

  private static Command as(int id, Object... command) {
    return Command.of("setpriv", "--reuid=" + id, "--regid=" + id, "--clear-groups", command);
  }

  private int rename(String from, String to, int flags) throws Throwable {
    var linker = Linker.nativeLinker();
    var signature = FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, JAVA_INT);
    try (Arena arena = Arena.ofConfined()) {
      return (int)
          linker
              .downcallHandle(linker.defaultLookup().findOrThrow("renameat2"), signature)
              .invokeExact(
                  0,
                  arena.allocateFrom(mount.resolve(from).toString()),
                  0,
                  arena.allocateFrom(mount.resolve(to).toString()),
                  flags);
    }
  }
}
