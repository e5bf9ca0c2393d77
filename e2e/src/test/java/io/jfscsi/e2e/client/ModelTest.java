package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Random operations give on mounts what they give in a local folder. Try others with -Dseed=N. */
class ModelTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int STEPS = Integer.getInteger("steps", 600);
  private static final List<String> NO_KERNEL_CACHE =
      List.of("--attr-cache=0", "--entry-cache=0", "--dir-entry-cache=0");

  @AutoClose final Rig rig = new Rig();
  private final RandomOperations operations = new RandomOperations(SEED);

  @ParameterizedTest
  @EnumSource
  void twoUncachedMountsActAsOneLocalFolder(MetaEngine engine) throws IOException {
    check(rig.format(Client.JFS, engine), 2, NO_KERNEL_CACHE, operations::any);
  }

  @Test
  void oneMountActsAsALocalFolderWithDefaultCaches() throws IOException {
    check(rig.format("--trash-days=0"), 1, List.of(), operations::any);
  }

  @Test
  void anOpenSeesTheOtherMountsLastCloseWithDefaultCaches() throws IOException {
    check(rig.format("--trash-days=0"), 2, List.of(), operations::openToClose);
  }

  private void check(
      TestVolume volume, int mountCount, List<String> flags, Supplier<Operation> next)
      throws IOException {
    var mounts = new ArrayList<Mount>();
    while (mounts.size() < mountCount) {
      mounts.add(volume.mount("--enable-xattr", flags));
    }
    Files.createDirectory(mounts.getFirst().resolve("model"));
    Path model = rig.folder();
    var turns = new Random(SEED);
    var history = new ArrayList<String>();
    for (int step = 0; step < STEPS; step++) {
      Operation operation = next.get();
      int turn = turns.nextInt(mountCount);
      String expected = operation.applyBelow(model);
      history.add("%d, mount %d: %s = %s".formatted(step, turn, operation.description(), expected));
      assertThat(operation.applyBelow(mounts.get(turn).resolve("model")))
          .as(() ->
              String.join("\n", history.subList(Math.max(0, history.size() - 25), history.size())))
          .isEqualTo(expected);
    }
    mounts.forEach(Mount::unmount);

    Path stored = volume.mount("--enable-xattr").resolve("model");
    assertThat(Trees.describe(stored)).isNotEmpty().isEqualTo(Trees.describe(model));
  }
}
