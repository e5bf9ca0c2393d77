package io.jfscsi.csi.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.jfscsi.csi.v1.DeleteVolumeRequest;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeletionTest {
  private final Tenant tenant = new Tenant();
  private final StoredFiles files = tenant.files;

  @Test
  void removesTheDirectoryItsObjectsAndItsQuotaAndNothingElse() {
    tenant.createAt("a", "team/a");
    tenant.createAt("ab", "team/ab");
    files.write("team/a/deep/file", "team/ab/file");

    tenant.delete("a");
    tenant.delete("a");

    assertThat(files.tree()).containsExactly("team/ab/file");
    assertThat(files.objects("chunks/")).hasSize(1);
    assertThat(files.<Integer>with(volume -> volume.meta().quotas().all().size())).isOne();
  }

  @Test
  void aSharedDirectoryStaysUntilItsLastUserGoes() {
    tenant.createAt("a", "shared");
    tenant.createAt("b", "shared");
    files.write("shared/file");
    tenant.delete("a");
    assertThat(files.tree()).containsExactly("shared/file");
    tenant.delete("b");
    assertThat(files.tree()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"outer,inner", "inner,outer"})
  void nestedVolumesGoTogetherWithTheLast(String first, String last) {
    tenant.createAt("outer", "a");
    tenant.createAt("inner", "a/b");
    files.write("a/file", "a/b/file");
    tenant.delete(first);
    assertThat(files.tree()).containsExactly("a/b/file", "a/file");
    tenant.delete(last);
    assertThat(files.tree()).isEmpty();
  }

  @Test
  void aStaticVolumeKeepsWhatItNamesEvenThroughAnotherUrl() {
    tenant.createAt("a", "a");
    files.write("a/inside/file");
    tenant.saveSecret(
        "alias",
        Map.of("name", tenant.name, "metaurl", tenant.url.replace("127.0.0.1", "localhost")));
    tenant.persistentVolume(
        "static",
        false,
        "alias",
        Map.of("juicefs/mount-delete-delay", "invalid"),
        "subdir=a/inside");
    tenant.delete("a");
    assertThat(files.tree()).containsExactly("a/inside/file");
  }

  @Test
  void neitherAViewOfTheRootNorAnotherFileSystemsVolumeKeepsAnything() {
    var other = new Tenant();
    other.createAt("a", "same");
    other.persistentVolume("a", true, "jfs", Map.of("subPath", "same"));
    tenant.createAt("a", "same");
    tenant.persistentVolume("view", false, "jfs", Map.of());
    tenant.delete("a");
    assertThat(files.tree()).isEmpty();
    assertThat(other.files.tree()).containsExactly("same/");
  }

  @Test
  void volumesOfJuiceFsThatAreReleasedTogetherDoNotWaitForEachOther() {
    tenant.createAt("keep", "keep");
    files.write("top/old/file");
    for (String volume : List.of("a", "b")) {
      PersistentVolume released =
          tenant.persistentVolume(volume, true, "jfs", Map.of("subPath", "old"), "subdir=top");
      released.getStatus().setPhase("Released");
      tenant.admin.resource(released).updateStatus();
    }
    tenant.persistentVolume("later", false, "jfs", Map.of());

    var _ =
        tenant.controller.csi.deleteVolume(
            DeleteVolumeRequest.newBuilder().setVolumeId(tenant.handle("a")).build());

    assertThat(files.tree()).containsExactly("keep/", "top/");
  }

  @Test
  void aPathInAPvCountsOnlyInThatPvsFileSystem() {
    var other = new Tenant();
    other.createAt("keep", "keep");
    other.files.write("old/file");
    tenant.createAt("keep", "keep");
    files.write("old/file");
    tenant.persistentVolume("old", true, "jfs", Map.of("subPath", "old"));

    var _ =
        tenant.controller.csi.deleteVolume(
            DeleteVolumeRequest.newBuilder()
                .setVolumeId(tenant.handle("old"))
                .putAllSecrets(other.secret)
                .build());

    assertThat(files.tree()).containsExactly("keep/");
    assertThat(other.files.tree()).contains("old/file");
  }

  @Test
  void noHandleOrPathReachesBeyondAVolume() {
    tenant.createAt("keep", "keep");
    tenant.persistentVolume("root", true, "jfs", Map.of("subPath", "/"));
    tenant.persistentVolume("up", true, "jfs", Map.of("subPath", "x/../keep"));
    tenant.persistentVolume("static", false, "jfs", Map.of("subPath", "keep"));

    List.of("root", "static", "/../keep").forEach(tenant::delete);
    var _ =
        tenant.controller.csi.deleteVolume(
            DeleteVolumeRequest.newBuilder()
                .setVolumeId("keep")
                .putAllSecrets(tenant.secret)
                .build());

    assertThat(Tenant.outcomeOf(() -> tenant.delete("up"))).startsWith("INVALID_ARGUMENT");
    assertThat(files.tree()).containsExactly("keep/");
  }

  @Test
  void aVolumeThatIsAllOfItsSubdirIsNeitherMadeNorDeleted() {
    tenant.createAt("keep", "keep");
    files.write("prod/file");
    tenant.persistentVolume("old", true, "jfs", Map.of("subPath", ""), "subdir=/prod");

    tenant.delete("old");

    assertThat(files.tree()).contains("prod/file");
    assertThat(
            tenant.outcomeOf(tenant.request("a", "subdir=/prod").putParameters("pathPattern", "/")))
        .startsWith("INVALID_ARGUMENT")
        .contains("all of the subdir /prod");
  }

  @ParameterizedTest
  @CsvSource({
    "a, capacity, plenty, true",
    "a, mountOptions, bad!name, true",
    "x/../a, capacity, 1Gi, true",
    "elsewhere, capacity, plenty, false"
  })
  void aMistakeInAPvDoesNotHideItsUseOfADirectory(
      String subPath, String key, String value, boolean kept) {
    tenant.createAt("a", "a");
    files.write("a/file");
    PersistentVolume neighbour =
        tenant.persistentVolume("static", false, "jfs", Map.of("subPath", subPath, key, value));

    tenant.delete("a");
    tenant.admin.resource(neighbour).delete();

    assertThat(files.tree().contains("a/file")).isEqualTo(kept);
  }

  @Test
  void theSecretIsHeldUntilItsLastVolumeGoes() {
    tenant.createAt("a", "a");
    PersistentVolume volume =
        tenant.persistentVolume(
            "a", true, "jfs", Map.of("subPath", "a", "secretFinalizer", " TRUE"));
    var secret = tenant.admin.secrets().inNamespace(tenant.name).withName("jfs");
    secret.waitUntilCondition(
        found -> found.hasFinalizer("juicefs.com/finalizer"), 1, TimeUnit.MINUTES);
    secret.delete();
    assertThat(secret.get()).isNotNull();

    tenant.admin.resource(volume).delete();

    secret.waitUntilCondition(Objects::isNull, 1, TimeUnit.MINUTES);
  }
}
