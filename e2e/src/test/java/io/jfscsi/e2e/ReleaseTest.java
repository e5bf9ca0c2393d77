package io.jfscsi.e2e;

import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What {@code ./dev release} packs works away from the checkout. */
class ReleaseTest {
  private static final Path RELEASE = Checkout.built("release");
  @AutoClose final Rig rig = new Rig();

  @Test
  void theChecksumsCoverEveryFile() throws IOException {
    assertThat(Command.of("sha256sum", "--check", "SHA256SUMS").in(RELEASE).output())
        .hasLineCount(5);
    assertThat(Trees.names(RELEASE)).hasSize(6);
  }

  @Test
  void theArchiveFormatsAndMountsWithItsOwnJavaAndCaches() throws IOException {
    Path home = rig.folder();
    Command.of("tar", "-xf", asset("jfs-[0-9]*.tar.gz"), "-C", home, "--strip-components=1")
        .output();
    Path tools = rig.folder();
    Files.createSymbolicLink(tools.resolve("readlink"), Path.of("/bin/readlink"));
    // With AOTMode=on, Java refuses to start where it would otherwise ignore a cache.
    List<Object> jfs =
        List.of(
            "env", "-i", "PATH=" + tools, "JFS_JAVA_OPTS=-XX:AOTMode=on", home.resolve("bin/jfs"));
    String url = MetaEngine.SQLITE.newDatabase(rig);
    Command.of(jfs, "format", "--storage=file", "--bucket=" + rig.folder() + "/", url, "demo")
        .output();
    Path path = rig.folder();
    Mount mount = rig.mount(Command.of(jfs, "mount", "--cache-size=0", url, path), path);
    Files.writeString(mount.resolve("hello"), "from the archive");
    assertThat(mount.processes())
        .hasSize(2)
        .allSatisfy(process ->
            assertThat(Files.readString(Path.of("/proc/" + process.pid() + "/maps")))
                .containsPattern(home + "/lib/.*\\.aot"));
    mount.unmount();
    assertThat(new TestVolume(rig, url).mount().resolve("hello")).hasContent("from the archive");
  }

  @Test
  void everyProgramOfTheImageAcceptsItsCache() throws IOException {
    Path archive = rig.folder();
    Path root = rig.folder();
    Command.of("tar", "-xf", asset("*-image-*.tar"), "-C", archive).output();
    for (String layer : json(".[0].Layers[]", archive.resolve("manifest.json")).lines().toList()) {
      Command.of("tar", "-xf", archive.resolve(layer), "-C", root).output();
    }
    Files.createDirectories(root.resolve("proc"));
    for (String role : List.of("jfs", "worker", "csi-controller", "csi-node")) {
      String started =
          Command.of("unshare", "--mount-proc", "--root", root, "/opt/jfs/libexec/launch", role)
              .with("-XX:AOTMode=on", "-Xlog:aot=info:stdout", "-version")
              .output();
      assertThat(started).as(role).contains("Using AOT-linked classes: true");
    }
  }

  @Test
  void theChartAndTheManifestsNameTheReleasedImage() throws IOException {
    Path manifests = asset("*.yaml");
    String image =
        manifests.getFileName().toString().replaceAll("jfs-csi-(.*)\\.yaml", "jfs-csi:$1");
    assertThat(Command.of("tar", "-xOf", asset("*-image-*.tar"), "manifest.json").output())
        .contains(image);
    assertThat(Files.readString(manifests)).contains(image).doesNotContain("jfs-csi:dev");
    assertThat(Command.of("helm", "template", asset("*.tgz"), "--kube-version=1.34.0").output())
        .contains(image);
  }

  @Test
  void theBillOfMaterialsListsEveryShippedJarAndTheRuntime() throws IOException {
    List<String> listed =
        json(".components[] | .name + \"-\" + .version", asset("*.cdx.json")).lines().toList();
    assertThat(Trees.names(Checkout.built("dist/lib")))
        .filteredOn(name -> name.endsWith(".jar"))
        .isNotEmpty()
        .allSatisfy(jar -> assertThat(listed).as(jar).anyMatch(jar::startsWith));
    assertThat(listed)
        .anyMatch(name -> name.startsWith("openjdk-25"))
        .noneMatch(name -> name.startsWith("junit"));
  }

  /** The clone holds what a commit of the working tree would, so an ignored file is missed. */
  @Test
  void aCloneBuildsTheSameJars() throws IOException {
    Path origin = rig.folder();
    Command.of("git", "init", "--bare", origin).output();
    List<Object> git = List.of("git", "--git-dir", origin, "--work-tree", Checkout.file(""));
    Command.of(git, "add", "--all").in(Checkout.file("")).output();
    Command.of(git, "-c", "user.name=Test", "-c", "user.email=test@example.com")
        .with("commit", "--message=Copy")
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .output();
    Path clone = rig.folder();
    Command.of("git", "clone", origin.toUri(), clone).output();

    Command.of(clone.resolve("dev"), "quick", "client").output();

    assertThat(Files.readAllLines(Checkout.built("dist/lib/mount-pod.classpath")))
        .isNotEmpty()
        .allSatisfy(jar ->
            assertThat(
                    Files.mismatch(
                        clone.resolve("target/dist/lib/" + jar), Checkout.built("dist/lib/" + jar)))
                .as("the first byte that differs in %s", jar)
                .isEqualTo(-1));
  }

  private static String json(String filter, Path file) {
    return Command.of("jq", "-r", filter, file).output();
  }

  private static Path asset(String glob) throws IOException {
    try (var matches = Files.newDirectoryStream(RELEASE, glob)) {
      return matches.iterator().next();
    }
  }
}
