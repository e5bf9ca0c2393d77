package io.jfscsi.e2e.client;

import static io.jfscsi.e2e.fixture.Client.JFS;
import static io.jfscsi.e2e.fixture.Client.JUICEFS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.e2e.client.RandomOperations.Operation;
import io.jfscsi.e2e.fixture.Client;
import io.jfscsi.e2e.fixture.MetaEngine;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.jfscsi.e2e.fixture.TestVolume;
import io.jfscsi.e2e.fixture.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One volume, mounted by our client and by JuiceFS at once. */
@EnabledIfEnvironmentVariable(named = "JUICEFS_BIN", matches = ".+")
class InteropTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final List<String> FLAGS = List.of("--enable-xattr", "--backup-meta=0");

  /** Our client writes first, so it leases the first slice ids. */
  private static final long OUR_LAST_SLICE = 4096;

  @AutoClose final Rig rig = new Rig();

  @ParameterizedTest
  @EnumSource
  void bothClientsShareAVolumeThatWeFormatted(FormatOption option) throws IOException {
    String bucket =
        MinioServer.shared().newBucketUrl() + (option == FormatOption.SHARDS ? "-%d" : "");
    share(rig.format(JFS, MetaEngine.REDIS.newDatabase(rig), bucket, option.flags(rig)));
  }

  @ParameterizedTest
  @EnumSource
  void bothClientsShareAVolumeThatJuiceFsFormatted(MetaEngine engine) throws IOException {
    share(rig.format(JUICEFS, engine));
  }

  @ParameterizedTest
  @EnumSource(names = "REDIS", mode = EnumSource.Mode.EXCLUDE)
  void bothClientsShareTablesThatWeCreated(MetaEngine engine) throws IOException {
    share(rig.format(JFS, engine));
  }

  private void share(TestVolume volume) throws IOException {
    Mount ours = volume.mount(JFS, FLAGS);
    Mount theirs = volume.mount(JUICEFS, FLAGS, "--verbose");
    writeOnOneAndReadOnTheOther(ours, theirs, "from-jfs");
    writeOnOneAndReadOnTheOther(theirs, ours, "from-juicefs");

    Files.createDirectory(ours.resolve("churn"));
    var theirChurn = CompletableFuture.supplyAsync(() -> churn(theirs, SEED + 1));
    assertThat(churn(ours, SEED)).as("our I/O errors").isEmpty();
    theirChurn.join();
    // An unmount cuts JuiceFS's compactions and deletions short, which leaks their objects.
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThatNothingLeaked(volume, theirs));
    ours.unmount();
    theirs.unmount();

    // JuiceFS can overwrite the bytes that follow a zstd block as it unpacks it. Its cache is
    // right.
    Path cache = rig.folder();
    churnedTree(volume, JUICEFS, cache);
    assertThat(churnedTree(volume, JFS, rig.folder()))
        .containsExactlyEntriesOf(churnedTree(volume, JUICEFS, cache));
    volume.command(JUICEFS, "fsck").output();
    volume.command(JUICEFS, "fsck", "--path=/", "--recursive").output();
    // JuiceFS may have begun one more compaction just before its unmount.
    assertThat(leakedSlices(volume)).allMatch(id -> Long.parseLong(id) > OUR_LAST_SLICE);
  }

  private void writeOnOneAndReadOnTheOther(Mount writer, Mount reader, String folder)
      throws IOException {
    Path written = Files.createDirectory(writer.resolve(folder));
    SampleTree.writeBelow(written);
    byte[] large = Trees.randomBytes(SEED, 9 << 20);
    Files.write(written.resolve("large"), large);

    assertThat(SampleTree.foundBelow(reader.resolve(folder))).isEqualTo(SampleTree.expected(rig));
    assertThat(Files.readAllBytes(reader.resolve(folder + "/large"))).isEqualTo(large);
  }

  /** Returns the operations that ended in EIO. Any other error can come from losing a race. */
  private static List<String> churn(Mount mount, long seed) {
    var operations = new RandomOperations(seed);
    var failed = new ArrayList<String>();
    for (int step = 0; step < 400; step++) {
      Operation operation = operations.any();
      if (operation.applyBelow(mount.resolve("churn")).contains("Input/output error")) {
        failed.add(operation.description());
      }
    }
    return failed;
  }

  private static Map<String, String> churnedTree(TestVolume volume, Client client, Path cache)
      throws IOException {
    Mount fresh = volume.mountWithCache(client, cache, FLAGS, "--read-only");
    Map<String, String> tree = Trees.describe(fresh.resolve("churn"));
    fresh.unmount();
    return tree;
  }

  /**
   * When JuiceFS gives up a compaction, a block that it was uploading stays. Its log names those.
   */
  private static void assertThatNothingLeaked(TestVolume volume, Mount theirs) {
    List<String> leaked = leakedSlices(volume);
    assertThat(matches("can't compact to slice (\\d+)", theirs.wholeLog())).containsAll(leaked);
  }

  private static List<String> leakedSlices(TestVolume volume) {
    String report =
        volume.command(JUICEFS, "gc", "--verbose").env("JFS_GC_SKIPPEDTIME", 0).run().text();
    List<String> leaked = matches("find leaked object: \\S*/(\\d+)_", report);
    assertThat(report).contains(" " + leaked.size() + " leaked (");
    return leaked;
  }

  private static List<String> matches(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }
}
