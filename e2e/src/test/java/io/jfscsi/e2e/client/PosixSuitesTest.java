package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The file system test suites of other projects, on a real mount. */
class PosixSuitesTest {
  private static final Path SETTINGS = Checkout.file("e2e/src/test/resources");

  @AutoClose final Rig rig = new Rig();

  @ParameterizedTest
  @EnumSource(names = {"REDIS", "SQLITE"})
  void passesPjdfstest(MetaEngine engine) {
    // The suite counts links after an unlink, where the trash would keep one.
    Mount mount = rig.format(Client.JFS, engine, "--enable-acl", "--trash-days=0").mount();

    Command.Result result =
        Command.of("pjdfstest", "-c", SETTINGS.resolve("pjdfstest.toml"), "-p", mount.path())
            .with("--secondary-fs", rig.folder())
            .in(mount.path())
            .run();

    assertThat(result.text().lines().filter(line -> !line.endsWith(" ok")).toList())
        .anyMatch(line -> line.matches("Summary: 0 failed, .* [1-9]\\d\\d passed.*"));
    assertThat(result.exitCode()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "REDIS, DEFAULTS, ''",
    "REDIS, SMALL_BLOCKS, --cache-size=0",
    "REDIS, NO_TRASH, --writeback",
    "REDIS, LZ4, ''",
    "SQLITE, NO_TRASH, ''",
    "POSTGRES, NO_TRASH, ''",
    "MARIADB, DEFAULTS, ''"
  })
  void passesFsx(MetaEngine engine, FormatOption option, String mountFlag) throws IOException {
    TestVolume volume = rig.format(Client.JFS, engine, option.flags(rig));
    Mount mount = volume.mount(mountFlag.isEmpty() ? List.of() : List.of(mountFlag));
    Path local = rig.folder().resolve("file");

    assertThat(fsx(mount.resolve("file"))).contains("A-OK");
    mount.unmount();

    fsx(local);
    assertThat(Trees.checksum(volume.mount().resolve("file")))
        .as("the stored file, against the same run on a local disk")
        .isEqualTo(Trees.checksum(local));
  }

  private String fsx(Path file) {
    return Command.of("fsx", "-f", SETTINGS.resolve("fsx.toml"), "-P", rig.folder())
        .with("-S", Long.getLong("seed", 1), "-N", Integer.getInteger("steps", 600), file)
        .output();
  }
}
