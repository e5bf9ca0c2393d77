package io.jfscsi.core.meta.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.FsException;
import io.jfscsi.core.meta.AtimeMode;
import io.jfscsi.core.meta.AttrChange;
import io.jfscsi.core.meta.Jobs;
import io.jfscsi.core.meta.MetaOptions;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Namespace;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.LockMode;
import io.jfscsi.core.meta.record.QuotaId;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RoundTripsTest extends RedisFixture {
  /** No heartbeat and no probes, so that only the test's own calls pass the proxy. */
  private static final MetaOptions QUIET =
      new MetaOptions(
          "",
          false,
          false,
          Duration.ZERO,
          Duration.ofHours(1),
          false,
          AtimeMode.NOATIME,
          ".trash",
          "",
          0,
          1);

  /** The fewest of several, because a lease or a new hour in the trash costs more now and then. */
  private Map<String, Integer> roundTrips(Map<String, Jobs.Job> steps) throws FsException {
    var fewest = new LinkedHashMap<String, Integer>();
    for (int round = 0; round < 4; round++) {
      for (Map.Entry<String, Jobs.Job> step : steps.entrySet()) {
        int before = proxy.roundTrips();
        step.getValue().run();
        fewest.merge(step.getKey(), proxy.roundTrips() - before, Math::min);
      }
    }
    return fewest;
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void eachWarmOperationTakesOne(int trashDays) throws FsException {
    configure(json -> json.addProperty("TrashDays", trashDays));
    long deep = directory(directory(TOP, "volume"), "deep");
    meta.quotas().set(QuotaId.directory(at("volume")), new Limits(1L << 40, 0));
    Metadata client = proxied(QUIET);
    Namespace names = client.namespace();
    var file = new AtomicLong();
    var steps = new LinkedHashMap<String, Jobs.Job>();
    steps.put("create", () -> file.set(names.create(ROOT, deep, name("a"), FILE).inode()));
    steps.put("open", () -> client.contents().open(file.get()));
    steps.put("write", () -> write(client, file.get(), 0, 10));
    steps.put(
        "chmod", () -> client.attributes().set(ROOT, file.get(), new AttrChange().mode(0600)));
    steps.put(
        "setxattr", () -> client.xattrs().set(ROOT, file.get(), name("user.a"), name("b"), 0));
    steps.put("lock", () -> client.locks().flock(ROOT, file.get(), 1, LockMode.WRITE, false));
    steps.put("unlock", () -> client.locks().flock(ROOT, file.get(), 1, LockMode.UNLOCK, false));
    steps.put(
        "truncate", () -> client.attributes().set(ROOT, file.get(), new AttrChange().length(5)));
    steps.put("rename", () -> names.rename(ROOT, deep, name("a"), deep, name("kept" + file), 0));
    steps.put("mkdir", () -> names.create(ROOT, deep, name("d"), NewNode.directory(0755, 0)));
    steps.put("rmdir", () -> names.rmdir(ROOT, deep, name("d")));
    steps.put("symlink", () -> names.create(ROOT, deep, name("s"), NewNode.symlink(name("t"))));
    steps.put("unlink", () -> names.unlink(ROOT, deep, name("s")));

    assertThat(roundTrips(steps))
        .allSatisfy((operation, count) -> assertThat(count).as(operation).isOne());
  }
}
