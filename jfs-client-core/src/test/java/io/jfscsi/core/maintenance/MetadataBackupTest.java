package io.jfscsi.core.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.meta.engine.Write;
import io.jfscsi.core.store.crypto.Envelope;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.volume.Secrets;
import io.jfscsi.core.volume.Settings;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MetadataBackupTest {
  private static final Instant NOW = Instant.parse("2030-06-01T12:00:00Z");
  @TempDir Path directory;

  private static MetadataBackup backup(Engine engine, Sample sample) {
    return new MetadataBackup(engine, sample.volume.store(), Duration.ofHours(1), false);
  }

  @Test
  void theVolumeComesBackFromItsBucketAfterRedisIsLost() throws Exception {
    Map<Object, Object> records;
    byte[] saved;
    long laterSlice;
    try (Sample sample = Sample.format(Database.REDIS, directory, Sample.onMinio()).filled()) {
      assertThat(backup(sample.engine, sample).runIfDue(NOW)).isTrue();
      records = Snapshot.of(sample.engine);
      laterSlice = sample.write(sample.file("/later", ""), 0, 0, "after the backup").id();
      try (var redis = RedisServer.shared().connect(sample.url)) {
        redis.flushDB();
      }
      assertThat(backup(sample.engine, sample).runIfDue(NOW)).isFalse();
      saved = sample.volume.store().get("meta/dump-2030-06-01-120000.json.gz");
      Setting loaded = Load.run(sample.engine, new ByteArrayInputStream(saved), _ -> {}).setting();
      assertThat(loaded.text("SecretKey")).isEqualTo(Secrets.REMOVED);
      Settings.update(
          sample.engine,
          setting -> setting.with(json -> json.addProperty("SecretKey", MinioServer.SECRET_KEY)));

      try (Sample restored = new Sample(sample.url)) {
        assertThat(Snapshot.of(restored.engine)).isEqualTo(records);
        assertThat(restored.read("/clone/日本語 😀")).isEqualTo("x".repeat(150_000));
        assertThat(restored.fsck(Fsck.Options.DEFAULTS)).isEmpty();
        assertThat(restored.meta.contents().newSliceId())
            .as("caches hold blocks under the ids used after the backup")
            .isGreaterThan(laterSlice + 1_000_000);
      }
    }
  }

  @Test
  void anEncryptedVolumesBackupIsEncrypted() throws Exception {
    var generator = KeyPairGenerator.getInstance("RSA");
    generator.initialize(2048);
    String pem =
        "-----BEGIN PRIVATE KEY-----\n"
            + Base64.getMimeEncoder()
                .encodeToString(generator.generateKeyPair().getPrivate().getEncoded())
            + "\n-----END PRIVATE KEY-----\n";
    try (Sample sample =
            Sample.format(
                Database.REDIS,
                directory,
                "--encrypt-rsa-key=" + Files.writeString(directory.resolve("key.pem"), pem));
        Engine empty = Sample.open(Database.REDIS.newUrl(directory))) {
      sample.file("/secret", "data");
      backup(sample.engine, sample).runIfDue(NOW);
      byte[] stored =
          Files.readAllBytes(directory.resolve("objects/sample").resolve(BackupRotation.key(NOW)));
      assertThatThrownBy(() -> Load.run(empty, new ByteArrayInputStream(stored), _ -> {}))
          .hasMessageContaining("--encrypt-rsa-key");
      Load.run(
          empty,
          new ByteArrayInputStream(Envelope.of(pem, "", "").open("backup", stored)),
          _ -> {});
      assertThat(Snapshot.of(empty)).isEqualTo(Snapshot.of(sample.engine));
    }
  }

  @ParameterizedTest
  @EnumSource
  void clientsTakeTurnsAndAFailureNeitherRotatesNorUsesUpATurn(Database database) throws Exception {
    try (Sample sample = Sample.format(database, directory)) {
      String ancient = "meta/dump-2020-01-01-000000.json.gz";
      sample.volume.store().put(ancient, new byte[1]);
      sample.volume.store().put("meta/notes.txt", new byte[1]);
      sample.damage(new Write.Put<>(MetadataBackup.STAMP, Bytes.of("2030-06-01T19:30:00+08:00")));
      MetadataBackup backup = backup(sample.engine, sample);
      assertThat(backup.runIfDue(NOW)).isFalse();

      Instant later = NOW.plusSeconds(1800);
      Engine failing =
          Interception.of(
              sample.engine,
              group -> {
                if (group instanceof Group.Entries) {
                  throw new FsException(Errno.EIO, "down");
                }
              });
      assertThatThrownBy(() -> backup(failing, sample).runIfDue(later)).hasMessage("down");
      assertThat(sample.objects("meta/")).containsExactly(ancient, "meta/notes.txt");

      assertThat(backup.runIfDue(later)).isTrue();
      assertThat(backup.runIfDue(later.plusSeconds(3599))).isFalse();
      assertThat(sample.objects("meta/"))
          .containsExactly("meta/dump-2030-06-01-123000.json.gz", "meta/notes.txt");
    }
  }

  @Test
  void yearsOfRotationLeaveBackupsOfEveryAge() {
    var kept = new ArrayList<String>();
    for (Instant time = NOW.minus(Duration.ofDays(800));
        !time.isAfter(NOW);
        time = time.plus(Duration.ofHours(6))) {
      kept.add(BackupRotation.key(time));
      kept.removeAll(BackupRotation.expired(kept, time));
    }
    int[][] windows = {
      {0, 2, 8, 8}, {2, 14, 12, 12}, {14, 63, 7, 7}, {63, 730, 19, 20}, {731, 900, 0, 0}
    };
    for (int[] window : windows) {
      String newest = BackupRotation.key(NOW.minus(Duration.ofDays(window[0])));
      String beyond = BackupRotation.key(NOW.minus(Duration.ofDays(window[1])));
      assertThat(kept)
          .filteredOn(key -> key.compareTo(newest) <= 0 && key.compareTo(beyond) > 0)
          .as("from day %d", window[0])
          .hasSizeBetween(window[2], window[3]);
    }
  }
}
