package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real programs work on one mount, and pass their own integrity checks on another. */
class ApplicationsTest {
  @AutoClose final Rig rig = new Rig();

  @ParameterizedTest
  @EnumSource(names = {"REDIS", "SQLITE"})
  void gitClonesCommitsAndRepacks(MetaEngine engine) {
    Path origin = rig.folder();
    Command.of("cp", "-r", Checkout.file("e2e/src"), Checkout.file("charts"), origin).output();
    git(origin, "init");
    git(origin, "add", ".");
    git(origin, "commit", "-m", "First");
    TestVolume volume = rig.format(Client.JFS, engine);
    Mount mount = volume.mount();
    Path clone = mount.resolve("clone");

    git(mount.path(), "clone", "--no-local", origin, clone);
    git(clone, "mv", "src", "moved");
    git(clone, "commit", "-m", "Second");
    git(clone, "gc", "--prune=now");

    Path elsewhere = volume.mount().resolve("clone");
    git(elsewhere, "fsck", "--full", "--strict");
    assertThat(git(elsewhere, "status", "--porcelain")).isEmpty();
    assertThat(git(elsewhere, "log", "--format=%s")).isEqualTo("Second\nFirst");
  }

  @ParameterizedTest
  @EnumSource(names = {"REDIS", "SQLITE"})
  void rsyncKeepsHardLinksAclsAndXattrs(MetaEngine engine) {
    Path source = rig.folder();
    SampleTree.writeBelow(source);
    Command.of("setfacl", "-m", "u:1234:rw", source.resolve("sample/appended")).output();
    Command.of("setfacl", "-m", "d:g:99:rx", source.resolve("sample/deep")).output();
    TestVolume volume = rig.format(Client.JFS, engine, "--enable-acl");

    rsync(source, volume.mount(), "--sparse").output();

    assertThat(
            rsync(source, volume.mount(), "--checksum", "--dry-run", "--itemize-changes").output())
        .isEmpty();
  }

  @Test
  void sqliteLosesNoUpdateFromTwoMountsAtOnce() {
    TestVolume volume = rig.format();
    Mount one = volume.mount();
    Mount other = volume.mount();
    sqlite(one, "create table total(n); insert into total values (0); create table log(entry);");
    String updates =
        "begin immediate; update total set n = n + 1; insert into log values (randomblob(3000)); commit;\n"
            .repeat(50);

    var concurrent = CompletableFuture.runAsync(() -> sqlite(other, updates));
    sqlite(one, updates);
    concurrent.join();

    assertThat(
            sqlite(
                volume.mount(),
                "pragma integrity_check; select n from total; select count(*) from log;"))
        .isEqualTo("ok\n100\n100");
  }

  private static String git(Path folder, Object... arguments) {
    return Command.of(
            "git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com")
        .with(arguments)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .output();
  }

  private static Command rsync(Path source, Mount mount, Object... flags) {
    return Command.of("rsync", "-aHAX", flags, source.resolve("sample"), mount.path());
  }

  private static String sqlite(Mount mount, String sql) {
    return Command.of("sqlite3", "-bail", "-cmd", ".timeout 120000", mount.resolve("app.db"))
        .input(sql)
        .output();
  }
}
