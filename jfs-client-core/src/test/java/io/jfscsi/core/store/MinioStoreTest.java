package io.jfscsi.core.store;

import static io.jfscsi.core.testing.Samples.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonParser;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Commit;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.options.OptionList;
import io.jfscsi.core.testing.FaultProxy;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.testing.Samples;
import io.jfscsi.core.volume.Secrets;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.model.Credentials;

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
  void signsWithASessionToken() throws Exception {
    Credentials session;
    try (StsClient sts =
        StsClient.builder()
            .endpointOverride(URI.create(minio.endpoint()))
            .region(Region.US_EAST_1)
            .httpClientBuilder(UrlConnectionHttpClient.builder())
            .credentialsProvider(
                () -> AwsBasicCredentials.create(MinioServer.ACCESS_KEY, MinioServer.SECRET_KEY))
            .build()) {
      session = sts.assumeRole(request -> request.roleSessionName("test")).credentials();
    }
    Setting keys =
        newVolume("")
            .with(json -> {
              json.addProperty("AccessKey", session.accessKeyId());
              json.addProperty("SecretKey", session.secretAccessKey());
            });
    ObjectStore temporary =
        open(keys.with(json -> json.addProperty("SessionToken", session.sessionToken() + "\n")));

    temporary.createBucket();
    temporary.put("key", new byte[] {7});

    assertThat(temporary.get("key")).containsExactly(7);
    assertFails(Errno.EACCES, "403", () -> open(keys).get("key"));
  }

  @Test
  void anOpenVolumeTakesKeysThatWereStoredLater() throws Exception {
    Setting right = newVolume("");
    open(right).createBucket();
    String url = RedisServer.shared().newUrl();
    VolumeOptions options =
        OptionList.of(List.of("heartbeat=1,cache-size=0")).flags().volumeOptions();
    try (Engine engine = Engines.open(url, EngineOptions.DEFAULTS)) {
      save(engine, right.with(json -> json.addProperty("SecretKey", "revoked")));
      try (Volume volume = Volume.open(url, options)) {
        assertFails(Errno.EACCES, "403", () -> volume.store().put("key", new byte[1]));

        save(engine, right);

        await().ignoreExceptions().untilAsserted(() -> volume.store().put("key", new byte[1]));
      }
    }
  }

  private static void save(Engine engine, Setting setting) throws FsException {
    engine.commit(
        Commit.of(new Write.Put<>(new Key.SettingJson(), Secrets.seal(setting).toJson())));
  }

  @Test
  void aRequestThatIsBeingRetriedFollowsTheBucketsNewAddress() throws Exception {
    try (var proxy = new FaultProxy(minio.port())) {
      Setting before = MinioServer.setting("s3", minio.newBucketUrl(proxy.port()));
      String direct = before.text("Bucket").replace(":" + proxy.port(), ":" + minio.port());
      ObjectStore moving = open(before);
      moving.createBucket();

      proxy.refuse();
      var put =
          new FutureTask<>(() -> {
            moving.put("key", new byte[] {7});
            return moving.get("key");
          });
      Thread writer = Thread.ofPlatform().start(put);
      await().until(() -> writer.getState() == Thread.State.TIMED_WAITING);

      moving.follow(before.with(json -> json.addProperty("Bucket", direct)));

      assertThat(put.get()).containsExactly(7);
    }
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
