package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The example of {@code docs/library.md}, with only the library and its own dependencies. */
class LibraryExampleTest {
  @AutoClose final Rig rig = new Rig();

  @Test
  void compilesAndWritesAFileThatAMountReads() throws IOException {
    TestVolume volume = rig.format();
    Path built = Checkout.file("jfs-client-core/target");
    String classPath =
        built.resolve("classes") + ":" + Files.readString(built.resolve("runtime.classpath"));
    String printed =
        Command.of(
                Path.of(System.getProperty("java.home"), "bin/java"),
                "--enable-native-access=ALL-UNNAMED")
            .with(
                "-cp", classPath, Checkout.file("examples/library/Greeting.java"), volume.metaUrl())
            .env("HOME", rig.folder())
            .output();
    assertThat(printed).isEqualTo("Hello from Java");
    assertThat(volume.mount().resolve("greeting")).hasContent(printed);
  }
}
