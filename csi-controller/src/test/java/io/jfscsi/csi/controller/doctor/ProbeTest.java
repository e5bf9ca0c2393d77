package io.jfscsi.csi.controller.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.core.FsException;
import io.jfscsi.core.admin.Reconfiguring;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.record.Limits;
import io.jfscsi.core.meta.record.QuotaId;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.controller.backend.FileSystem;
import io.jfscsi.csi.controller.backend.FileSystems;
import io.jfscsi.csi.controller.backend.Lending;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProbeTest {
  private final FileSystems fileSystems = new FileSystems(new Lending(Map.of(), _ -> false));
  private final Map<String, String> secret =
      new HashMap<>(
          Map.of(
              "name",
              "shared",
              "metaurl",
              RedisServer.shared().newUrl(),
              "storage",
              "minio",
              "bucket",
              MinioServer.shared().newBucketUrl(),
              "access-key",
              MinioServer.ACCESS_KEY,
              "secret-key",
              MinioServer.SECRET_KEY));

  @Test
  void aFullQuotaAndAMissingDirectoryAreToldApart() throws FsException {
    try (FileSystem fileSystem = fileSystems.openOrFormat(Credentials.parse(secret))) {
      Metadata meta = fileSystem.client().meta();
      meta.trees().mkdirs(Caller.ROOT, "full/only", 0777);
      meta.quotas()
          .set(
              QuotaId.directory(meta.trees().resolve(Caller.ROOT, "full").inode()),
              new Limits(4096, 0));
    }

    assertThat(examine("/")).doesNotContain("FAIL", "WARN").contains("engine", "store", "quota");
    assertThat(examine("/full"))
        .containsPattern("FAIL +quota +/full uses 4.0 KiB of 4.0 KiB; expand the PVC");
    assertThat(examine("/gone")).containsPattern("WARN +quota +/gone does not exist");
  }

  @Test
  void keysThatTheStoreRefusesAreNotBlamedOnTheEngine() throws FsException {
    try (FileSystem fileSystem = fileSystems.openOrFormat(Credentials.parse(secret))) {
      Reconfiguring.apply(
          fileSystem.client().engine(),
          setting -> setting.with(json -> json.addProperty("SecretKey", "revoked-key")),
          true,
          StoreOptions.defaults());
    }

    assertThat(examine("/"))
        .containsPattern("OK +engine")
        .containsPattern("FAIL +store")
        .doesNotContain("revoked-key");
  }

  @Test
  void anEmptyDatabaseIsReportedAndNotFormatted() throws FsException {
    assertThat(examine("")).hasLineCount(1).containsPattern("FAIL +engine");
    try (var redis = RedisServer.shared().connect(secret.get("metaurl"))) {
      assertThat(redis.dbSize()).isZero();
    }
  }

  private String examine(String directory) throws FsException {
    return Finding.table(
            Probe.examine(new Probe.Request(Credentials.parse(secret), directory, false, false)))
        .toString();
  }
}
