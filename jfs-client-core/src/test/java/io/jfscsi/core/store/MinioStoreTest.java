package io.jfscsi.core.store;

import static io.jfscsi.core.testing.Samples.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import io.jfscsi.core.Errno;
import io.jfscsi.core.Setting;
import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.Samples;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MinioStoreTest extends StoreContract {
  private final MinioServer minio = MinioServer.shared();

  @Override
  Setting newVolume(String suffix) {
    return MinioServer.setting("s3", minio.newBucketUrl() + suffix);
  }

  @Test
  void tellsWrongKeysFromAMissingBucket() throws Exception {
    assertFails(Errno.ENOENT, "NoSuchBucket", () -> open(newVolume("")).put("key", new byte[1]));
    ObjectStore stranger =
        open(newVolume("").with(json -> json.addProperty("SecretKey", "not-the-key")));
    assertFails(Errno.EACCES, "403", () -> stranger.list("", "", 1));
  }

  @Test
  void usesTheStorageClassOfTheTier() throws Exception {
    ObjectStore tiered =
        open(
            newVolume("")
                .with(json ->
                    json.add(
                        "Tiers",
                        JsonParser.parseString(
                            "{'1':{'StorageClass':'REDUCED_REDUNDANCY','Tag':'a b=c:d'}}"))));
    tiered.createBucket();
    tiered.put("key", Samples.offHeap(new byte[1]), 1);
    assertThat(tiered.head("key").storageClass()).isEqualTo("REDUCED_REDUNDANCY");
    tiered.copy("key", "key", 0);
    assertThat(tiered.head("key").storageClass()).isIn("", "STANDARD");
  }

  @Test
  void ridesOutAnOutageAndGivesUpAfterItsBudget() throws Exception {
    try (var proxy = new FaultProxy(minio.port())) {
      Setting setting = MinioServer.setting("minio", minio.newBucketUrl(proxy.port()));
      ObjectStore patient = open(setting);
      patient.createBucket();
      proxy.dropReplyTo("PUT /");
      patient.put("key", new byte[] {7});
      assertThat(proxy.droppedReplies()).isEqualTo(1);
      proxy.stall();
      ObjectStore hasty =
          open(
              setting,
              Samples.storeOptions().withPatience(Duration.ofMillis(100), Duration.ofMillis(100)));
      assertFails(Errno.EIO, "in time", () -> hasty.get("key"));
      proxy.resume();
      assertThat(patient.get("key")).containsExactly(7);
    }
  }

  @Test
  void abandonedDownloadsLeaveRoomForLaterOnes() throws Exception {
    Duration minute = Duration.ofMinutes(1);
    ObjectStore narrow =
        open(newVolume(""), new StoreOptions(Map.of(), minute, minute, minute, 2, 2, 2, Map.of()));
    narrow.createBucket();
    byte[] data = Samples.random(1, 1 << 20);
    narrow.put("key", data);
    MemorySegment into = Arena.ofAuto().allocate(data.length);
    for (int i = 0; i < 5; i++) {
      assertFails(
          Errno.EINTR, "", () -> narrow.get("key", into, _ -> Thread.currentThread().interrupt()));
      assertThat(Thread.interrupted()).isTrue();
      assertFails(Errno.EIO, "larger", () -> narrow.get("key", into.asSlice(0, 10), _ -> {}));
    }
    assertThat(narrow.get("key")).isEqualTo(data);
  }
}
