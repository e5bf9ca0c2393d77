package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Small volumes that JuiceFS 1.4.1 wrote, kept as archives of the database and the objects. To
 * record one again, delete its archive and run this test with {@code JUICEFS_BIN} set.
 */
class RecordedVolumesTest {
  @AutoClose final Rig rig = new Rig();

  @ParameterizedTest
  @CsvSource({
    "redis-plain, DEFAULTS",
    "redis-lz4, LZ4 HASH_PREFIX SMALL_BLOCKS ACLS",
    "redis-aes, AES ZSTD",
    "redis-chacha20, CHACHA20 ZSTD SMALL_BLOCKS",
    "redis-sm4, SM4 ZSTD",
    "sqlite-zstd, ZSTD"
  })
  void readsAndChangesAVolumeThatJuiceFsWrote(String name, String options) throws IOException {
    Path archive = Checkout.file("e2e/src/test/resources/upstream/" + name + ".tar.gz");
    if (!Files.exists(archive)) {
      record(archive, name, options);
    }
    Path folder = rig.folder();
    Command.of("tar", "-xf", archive, "-C", folder).output();
    var volume = new TestVolume(rig, serve(name, folder));
    List<String> flags = List.of("--enable-xattr", bucketIn(folder));
    var expected = SampleTree.expected(rig);

    Mount mount = volume.mount(flags);
    SampleTree.writeBelow(Files.createDirectory(mount.resolve("ours")));
    mount.unmount();

    Mount again = volume.mount(flags);
    assertThat(SampleTree.foundBelow(again.path())).isEqualTo(expected);
    assertThat(SampleTree.foundBelow(again.resolve("ours"))).isEqualTo(expected);
  }

  private void record(Path archive, String name, String options) {
    Path folder = rig.folder();
    String metaUrl = serve(name, folder);
    var flags = Stream.of(options.split(" ")).map(o -> FormatOption.valueOf(o).flags(rig)).toList();
    Client.JUICEFS.command("format", bucketIn(folder), flags, metaUrl, "demo").output();
    Mount mount =
        new TestVolume(rig, metaUrl).mount(Client.JUICEFS, "--enable-xattr", "--backup-meta=0");
    SampleTree.writeBelow(mount.path());
    mount.unmount();
    if (metaUrl.startsWith("redis")) {
      Command.of("redis-cli", "-u", metaUrl, "save").output();
    }
    Command.of("tar", "-czf", archive, "-C", folder, "--exclude=server.log", ".").output();
  }

  /** Serves the database that the folder holds, or a new one there. */
  private String serve(String name, Path folder) {
    if (name.startsWith("sqlite")) {
      return "sqlite3://" + folder.resolve("meta.db");
    }
    int port = ServerProcess.freePort();
    var command = List.of("redis-server", "--bind", "127.0.0.1", "--port", "" + port, "--save", "");
    rig.closing(new ServerProcess(folder, port, Map.of(), command));
    return "redis://127.0.0.1:" + port + "/1";
  }

  private static String bucketIn(Path folder) {
    return "--bucket=" + folder.resolve("objects") + "/";
  }
}
