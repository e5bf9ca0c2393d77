package io.jfscsi.core.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.FsException;
import io.jfscsi.core.store.ObjectInfo;
import io.jfscsi.core.store.ObjectPage;
import io.jfscsi.core.store.ObjectStore;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Tries each kind of request that a volume makes of its store. It leaves objects under "trial/".
 */
public final class StoreTrial {
  /** {@code failure} is null if the check passed. */
  public record Finding(String check, @Nullable String failure) {}

  private interface Trial {
    boolean passes() throws FsException, IOException;
  }

  private final List<Finding> findings = new ArrayList<>();

  private StoreTrial() {}

  public static List<Finding> run(ObjectStore store) {
    var trial = new StoreTrial();
    byte[] data = "0123456789".getBytes(UTF_8);
    trial.check(
        "put and get",
        () -> {
          store.put("trial/a", data);
          return Arrays.equals(data, store.get("trial/a"));
        });
    trial.check(
        "get a range",
        () -> {
          byte[] part = new byte[3];
          store.getRange("trial/a", 4, MemorySegment.ofArray(part));
          return Arrays.equals(part, Arrays.copyOfRange(data, 4, 7));
        });
    trial.check(
        "head",
        () ->
            store.head("trial/a") instanceof ObjectInfo info
                && info.sizeBytes() == data.length
                && store.head("trial/none") == null);
    trial.check(
        "copy",
        () -> {
          store.copy("trial/a", "trial/b", 0);
          return Arrays.equals(data, store.get("trial/b"));
        });
    trial.check(
        "overwrite",
        () -> {
          store.put("trial/b", new byte[1]);
          return store.get("trial/b").length == 1;
        });
    trial.check(
        "list in pages",
        () -> {
          Set<String> keys = new HashSet<>();
          String cursor = "";
          for (int pages = 0; cursor != null && pages < 1000; pages++) {
            ObjectPage page = store.list("trial/", cursor, 1);
            page.objects().forEach(object -> keys.add(object.key()));
            cursor = page.next();
          }
          return keys.equals(Set.of("trial/a", "trial/b"));
        });
    trial.check(
        "upload in parts",
        () -> {
          byte[] big = new byte[17 << 20];
          ThreadLocalRandom.current().nextBytes(big);
          store.upload("trial/c", out -> out.write(big));
          try (InputStream in = store.download("trial/c")) {
            return Arrays.equals(big, in.readAllBytes());
          }
        });
    trial.check(
        "delete in a batch",
        () -> {
          store.deleteAll(List.of("trial/a", "trial/b", "trial/none"));
          return store.head("trial/a") == null && store.head("trial/b") == null;
        });
    return trial.findings;
  }

  private void check(String name, Trial trial) {
    try {
      findings.add(new Finding(name, trial.passes() ? null : "the store gave a wrong answer"));
    } catch (FsException | IOException e) {
      findings.add(new Finding(name, String.valueOf(e.getMessage())));
    }
  }
}
