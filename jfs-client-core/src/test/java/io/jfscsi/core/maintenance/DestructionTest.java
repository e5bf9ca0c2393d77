package io.jfscsi.core.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jfscsi.core.FsException;
import io.jfscsi.core.Setting;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.store.ObjectStore;
import io.jfscsi.core.store.ObjectStores;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.testing.SqlServer;
import io.jfscsi.core.volume.Settings;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DestructionTest {
  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void takesAllOfAnUnusedVolumeAndNothingOfItsNeighbour(Database database) throws Exception {
    String url;
    Setting setting;
    try (Sample sample = Sample.format(database, directory, Sample.onMinio())) {
      sample.file("/file", "data");
      url = sample.url;
      setting = sample.volume.setting();
      assertThatThrownBy(() -> new Destruction(sample.engine, "wrong", true))
          .hasMessageContaining("not the UUID");
      assertThatThrownBy(() -> new Destruction(sample.engine, setting.uuid(), false))
          .hasMessageContaining("1 live session");
    }
    try (Engine engine = Sample.open(url);
        ObjectStore own = ObjectStores.open(setting, StoreOptions.defaults());
        ObjectStore neighbour =
            ObjectStores.open(
                setting.with(json -> json.addProperty("Name", "sample-2")),
                StoreOptions.defaults())) {
      neighbour.put("chunks/0/0/1_0_1", new byte[1]);
      new Destruction(engine, setting.uuid(), false).run(StoreOptions.defaults(), _ -> {});
      assertThat(engine.isEmpty()).isTrue();
      assertThat(own.list("", "", 10).objects()).isEmpty();
      assertThat(neighbour.list("", "", 10).objects()).hasSize(1);
    }
  }

  @Test
  void canBeRepeatedAfterMariadbDroppedOnlySomeTables() throws Exception {
    String url;
    String uuid;
    try (Sample sample = Sample.format(Database.MARIADB, directory)) {
      url = sample.url;
      uuid = sample.volume.setting().uuid();
    }
    try (Engine engine = Sample.open(url);
        Connection connection = SqlServer.mariadb().connect(url);
        Statement sql = connection.createStatement()) {
      sql.execute("CREATE TABLE obstacle (id BIGINT REFERENCES jfs_change_log (id))");
      assertThatThrownBy(() -> destroy(engine, uuid)).isInstanceOf(FsException.class);
      sql.execute("DROP TABLE obstacle");
      assertThat(new Destruction(engine, uuid, false).usedInodes()).isZero();
      destroy(engine, uuid);
      assertThat(engine.isEmpty()).isTrue();
    }
  }

  private static void destroy(Engine engine, String uuid) throws FsException {
    new Destruction(engine, uuid, false).run(StoreOptions.defaults(), _ -> {});
  }

  @Test
  void theMetadataStaysWhileTheObjectsCannotBeDeleted() throws Exception {
    try (Sample sample = Sample.format(Database.REDIS, directory, Sample.onMinio())) {
      Settings.update(
          sample.engine,
          setting -> setting.with(json -> json.addProperty("SecretKey", "revoked-key")));
      assertThatThrownBy(() ->
              new Destruction(sample.engine, sample.volume.setting().uuid(), true)
                  .run(StoreOptions.defaults(), _ -> {}))
          .isInstanceOf(FsException.class);
      assertThat(Metadata.loadSetting(sample.engine).name()).isEqualTo("sample");
    }
  }
}
