package io.jfscsi.csi.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.csi.v1.CreateSnapshotRequest;
import io.jfscsi.csi.v1.CreateVolumeRequest;
import io.jfscsi.csi.v1.DeleteSnapshotRequest;
import io.jfscsi.csi.v1.Snapshot;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CopiesTest {
  private final Tenant tenant = new Tenant();
  private final StoredFiles files = tenant.files;

  @BeforeEach
  void source() {
    tenant.createAt("a", "a");
    files.write("a/dir/file");
  }

  @Test
  void aSnapshotOutlivesItsSourceAndRestoresTwiceWithoutCopyingObjects() {
    Snapshot snapshot = snapshot("s", "a");
    assertThat(snapshot("s", "a")).isEqualTo(snapshot);
    assertThat(snapshot.getSnapshotId()).isEqualTo("s|" + tenant.handle("a"));
    files.write("a/later");
    tenant.delete("a");

    tenant.create(restore("b", snapshot.getSnapshotId()));
    tenant.create(restore("c", snapshot.getSnapshotId()));
    var _ =
        tenant.controller.csi.deleteSnapshot(
            DeleteSnapshotRequest.newBuilder()
                .setSnapshotId(snapshot.getSnapshotId())
                .putAllSecrets(tenant.secret)
                .build());

    assertThat(files.tree()).containsExactly("b/dir/file", "c/dir/file");
    assertThat(files.read("c/dir/file")).isEqualTo("a/dir/file");
    assertThat(files.node("b/dir/file").attr().mode()).isEqualTo(0640);
    assertThat(files.objects("chunks/")).hasSize(1);
  }

  @Test
  void aSnapshotOfJuiceFsIsRestored() {
    files.write(".snapshots/pvc-1/snapshot-1/file");
    tenant.create(restore("b", "snapshot-1|pvc-1"));
    assertThat(files.read("b/file")).isEqualTo(".snapshots/pvc-1/snapshot-1/file");
  }

  @Test
  void aCloneHasItsOwnFilesAndQuota() {
    tenant.create(cloneOf("b", tenant.handle("a")));
    files.write("b/own");
    assertThat(files.tree()).containsExactly("a/dir/file", "b/dir/file", "b/own");
    assertThat(files.quota("b")).isEqualTo(Tenant.GIB);
    tenant.delete("a");
    assertThat(files.read("b/dir/file")).isEqualTo("a/dir/file");
  }

  @Test
  void aCopyThatCannotBeMadeLeavesNothing() {
    var other = new Tenant();
    other.createAt("a", "a");
    other.persistentVolume("a", true, "jfs", Map.of("subPath", "a"));
    var tooSmall = cloneOf("b", tenant.handle("a"));
    tooSmall.getCapacityRangeBuilder().setRequiredBytes(100);

    assertThat(tenant.outcomeOf(tooSmall)).startsWith("OUT_OF_RANGE");
    assertThat(tenant.outcomeOf(cloneOf("b", other.handle("a"))))
        .startsWith("NOT_FOUND")
        .contains("one file system");
    assertThat(
            tenant.outcomeOf(
                cloneOf("b", tenant.handle("a")).putParameters("pathPattern", "a/dir")))
        .startsWith("ALREADY_EXISTS");
    assertThat(tenant.outcomeOf(restore("b", "none|none"))).startsWith("NOT_FOUND");
    assertThat(tenant.outcomeOf(restore("b", "a|.."))).startsWith("INVALID_ARGUMENT");
    assertThat(files.tree()).containsExactly("a/dir/file");
  }

  @Test
  void aSnapshotsNameBelongsToOneSource() {
    tenant.createAt("b", "b");
    snapshot("s", "a");
    assertThat(Tenant.outcomeOf(() -> snapshot("s", "b"))).startsWith("ALREADY_EXISTS");
  }

  @Test
  void aSnapshotNeedsItsOwnSecretBecauseItOutlivesThePvs() {
    tenant.persistentVolume("a", true, "jfs", Map.of("subPath", "a"));
    tenant.secret.clear();

    assertThat(Tenant.outcomeOf(() -> snapshot("s", "a")))
        .startsWith("INVALID_ARGUMENT")
        .contains("snapshotter-secret-name");
  }

  private Snapshot snapshot(String name, String volume) {
    return tenant
        .controller
        .csi
        .createSnapshot(
            CreateSnapshotRequest.newBuilder()
                .setName(name)
                .setSourceVolumeId(tenant.handle(volume))
                .putAllSecrets(tenant.secret)
                .build())
        .getSnapshot();
  }

  private CreateVolumeRequest.Builder restore(String volume, String snapshot) {
    var request = tenant.request(volume).putParameters("pathPattern", volume);
    request.getVolumeContentSourceBuilder().getSnapshotBuilder().setSnapshotId(snapshot);
    return request;
  }

  private CreateVolumeRequest.Builder cloneOf(String volume, String source) {
    var request = tenant.request(volume).putParameters("pathPattern", volume);
    request.getVolumeContentSourceBuilder().getVolumeBuilder().setVolumeId(source);
    return request;
  }
}
