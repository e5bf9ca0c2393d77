package io.jfscsi.core.volume;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.connect.Engines;
import io.jfscsi.core.meta.engine.Counter;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.EngineOptions;
import io.jfscsi.core.meta.engine.Key;
import io.jfscsi.core.meta.record.Attr;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.store.ObjectInfo;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

class FormatterTest {
  private final String url = RedisServer.shared().newUrl();
  private final String bucket = MinioServer.shared().newBucketUrl();
  private final Map<String, String> secret =
      new HashMap<>(
          Map.of(
              "storage",
              "minio",
              "bucket",
              bucket,
              "access-key",
              MinioServer.ACCESS_KEY,
              "secret-key",
              MinioServer.SECRET_KEY));
  @AutoClose private final Engine engine;

  FormatterTest() throws FsException {
    engine = Engines.open(url, EngineOptions.DEFAULTS);
  }

  private Formatter.Result format() throws FsException {
    return format(engine, "demo");
  }

  private Formatter.Result format(Engine database, String name) throws FsException {
    return Formatter.format(
        database,
        name,
        FormatOptions.fromSecret(secret),
        StoreOptions.defaults().withEnvironment(Map.of()));
  }

  private void assertRefused(Errno errno, String cause) {
    assertThatThrownBy(this::format)
        .isInstanceOfSatisfying(FsException.class, e -> assertThat(e.errno()).isEqualTo(errno))
        .hasMessageContaining(cause);
  }

  @Test
  void createsTheBucketTheMarkerAndASealedSetting() throws FsException {
    Formatter.Result result = format();

    assertThat(result.created()).isTrue();
    assertThat(engine.get(new Key.SettingJson()))
        .contains(bucket)
        .doesNotContain(MinioServer.SECRET_KEY);
    assertThat(engine.get(new Key.Inode(Inodes.ROOT))).extracting(Attr::mode).isEqualTo(0777);
    assertThat(engine.get(new Key.Inode(Inodes.TRASH))).extracting(Attr::mode).isEqualTo(0555);
    try (ObjectStore store =
        ObjectStores.open(Secrets.unseal(result.setting()), StoreOptions.defaults())) {
      assertThat(store.list("", "", 10).objects())
          .extracting(ObjectInfo::key)
          .containsExactly("juicefs_uuid");
      assertThat(store.get("juicefs_uuid")).asString(UTF_8).isEqualTo(result.setting().uuid());
    }
    assertThat(format()).isEqualTo(new Formatter.Result(result.setting(), false));
  }

  @Test
  void racingClientsAgreeOnOneVolume() throws Exception {
    try (ExecutorService threads = Executors.newFixedThreadPool(6)) {
      List<Formatter.Result> results = new ArrayList<>();
      for (Future<Formatter.Result> result :
          threads.invokeAll(Collections.<Callable<Formatter.Result>>nCopies(6, this::format))) {
        results.add(result.get());
      }

      assertThat(results).filteredOn(Formatter.Result::created).hasSize(1);
      assertThat(results)
          .extracting(result -> result.setting().uuid())
          .containsOnly(Metadata.loadSetting(engine).uuid());
    }
  }

  @Test
  void anEmptiedDatabaseIsNotFormattedOverItsObjects() throws FsException {
    format();
    engine.destroy();

    assertRefused(Errno.EEXIST, "already holds objects");
    assertThat(engine.isEmpty()).isTrue();
  }

  @Test
  void aForeignDatabaseIsLeftAlone() {
    try (Jedis redis = RedisServer.shared().connect(url)) {
      redis.set("cart:7", "3 apples");

      assertRefused(Errno.EEXIST, "holds other data");
      assertThat(redis.keys("*")).containsExactly("cart:7");
    }
  }

  @Test
  void wrongKeysCreateNothingAndReplaceNothing() throws FsException {
    secret.put("secret-key", "not-the-secret");
    assertRefused(Errno.EACCES, "127.0.0.1");
    assertThat(engine.isEmpty()).isTrue();

    secret.put("secret-key", MinioServer.SECRET_KEY);
    Setting good = format().setting();
    secret.put("secret-key", "not-the-secret");
    assertRefused(Errno.EACCES, "127.0.0.1");
    assertThat(Metadata.loadSetting(engine)).isEqualTo(good);
  }

  @Test
  void rotatedKeysAreStoredWithoutTheOldToken() throws FsException {
    format();
    Settings.update(
        engine,
        plain ->
            new SettingEdit(plain)
                .text("AccessKey", "expired")
                .text("SecretKey", "expired")
                .text("SessionToken", "expired")
                .text("Unknown", "kept")
                .setting());

    Setting rotated = Secrets.unseal(format().setting());

    assertThat(Stream.of("AccessKey", "SecretKey", "SessionToken", "Unknown").map(rotated::text))
        .containsExactly(MinioServer.ACCESS_KEY, MinioServer.SECRET_KEY, "", "kept");
  }

  @Test
  void aVolumeWithDataIsNotPointedAtTheWrongBucket() throws FsException {
    format();
    engine.takeIds(Counter.SLICE, 1);
    secret.put("bucket", MinioServer.shared().newBucketUrl());
    try (Engine other = Engines.open(RedisServer.shared().newUrl(), EngineOptions.DEFAULTS)) {
      format(other, "neighbour");
      assertRefused(Errno.EINVAL, "holds none of the objects");
      other.destroy();
      format(other, "demo");
      assertRefused(Errno.EINVAL, "another volume");
    }
    assertThat(Metadata.loadSetting(engine).text("Bucket")).isEqualTo(bucket);
  }

  @ParameterizedTest
  @ValueSource(strings = {"block-size=1M", "compress=lz4", "hash-prefix"})
  void theLayoutIsFixed(String option) throws FsException {
    format();
    secret.put("format-options", option);

    assertRefused(Errno.EINVAL, "stored data depends on it");
  }

  @Test
  void aVolumeIsNotTakenForEncryptedOrForAnother() throws FsException {
    format();
    assertThatThrownBy(() -> format(engine, "other"))
        .hasMessageContaining("holds volume demo, not other");
    secret.put("encrypt_rsa_key", "-----BEGIN PRIVATE KEY-----");
    assertRefused(Errno.EINVAL, "is not encrypted");
  }

  @Test
  void aSecretWithoutABucketMountsButDoesNotFormat() throws FsException {
    Map<String, String> full = Map.copyOf(secret);
    secret.clear();
    assertRefused(Errno.EINVAL, "names no bucket");

    secret.putAll(full);
    Setting stored = format().setting();
    secret.clear();
    assertThat(format().setting()).isEqualTo(stored);
  }

  @Test
  void aSecretAsPeopleSaveItMeansTheSame() throws FsException {
    secret.clear();
    secret.putAll(
        Map.of(
            "storage",
            "MinIO\n",
            "bucket",
            "\ufeff" + bucket + "\r\n",
            "accesskey",
            MinioServer.ACCESS_KEY + "\n",
            "secretkey",
            " " + MinioServer.SECRET_KEY,
            "trash-days",
            "3",
            "capacity",
            "",
            "format-options",
            " --trash-days = 7 ,, capacity=2Gi,\ncompress=LZ4,block-size=3000,enable-acl,"));

    Setting setting = format().setting();

    assertThat(
            Stream.of(
                    "Storage",
                    "Bucket",
                    "TrashDays",
                    "Capacity",
                    "Compression",
                    "BlockSize",
                    "MinClientVersion")
                .map(setting::text))
        .containsExactly("minio", bucket, "7", "2147483648", "lz4", "2048", "1.2.0-A");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "trash-dais=s3cr3t | unknown format option --trash-dais",
        "trash-days= | not flag or flag=value",
        "trash-days=-1 | cannot be negative",
        "capacity=lots | not a size",
        "compress=gzip | none, lz4, zstd",
        "shards=300 | 0 to 256",
        "encrypt-rsa-key=key.pem | encrypt_rsa_key",
        "kerberos-config-file=krb.conf | cannot hold",
        "force | cannot hold"
      })
  void aBadOptionIsNamedAndCreatesNothing(String option, String cause) throws FsException {
    secret.put("format-options", option);

    assertRefused(Errno.EINVAL, cause);
    assertThatThrownBy(this::format).hasMessageNotContaining("s3cr3t");
    assertThat(engine.isEmpty()).isTrue();
  }
}
