package io.jfscsi.csi.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import io.jfscsi.csi.v1.CreateVolumeRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The volume is made, and the provisioner that asked for it dies before it makes the PV. */
class HeldClaimsTest {
  private final Tenant tenant = new Tenant();

  @BeforeEach
  void storageClass() {
    tenant.apply(
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %1$s}
        provisioner: csi.juicefs.com
        parameters:
          csi.storage.k8s.io/provisioner-secret-name: jfs
          csi.storage.k8s.io/provisioner-secret-namespace: %1$s
        """
            .formatted(tenant.name));
    tenant.createAt("source", "source");
    tenant.files.write("source/file", "older/file");
  }

  @Test
  void aDeletedClaimTakesWhatWasMadeForItAndNothingElse() {
    tenant.create(request("empty"));
    tenant.create(request("older"));
    var clone = request("clone");
    clone.getVolumeContentSourceBuilder().getVolumeBuilder().setVolumeId(tenant.handle("source"));
    tenant.create(clone);
    assertThat(tenant.files.tree()).contains("empty/", "clone/file");

    List.of("empty", "older", "clone").forEach(this::delete);

    assertThat(tenant.files.tree()).containsExactly("older/file", "source/file");
  }

  @Test
  void aBoundClaimIsReleasedAndItsVolumeIsLeftToItsPv() {
    var request = request("bound");
    tenant.create(request);
    PersistentVolumeClaim claim = claim("bound").require();
    assertThat(claim.getFinalizers()).hasSize(1);
    claim.getSpec().setVolumeName(request.getName());
    claim = tenant.admin.resource(claim).update();
    claim.getStatus().setPhase("Bound");
    tenant.admin.resource(claim).updateStatus();

    claim("bound").waitUntilCondition(now -> now.getFinalizers().isEmpty(), 1, TimeUnit.MINUTES);
    assertThat(claim("bound").require().getMetadata().getLabels()).isEmpty();
    delete("bound");
    assertThat(tenant.files.tree()).contains("bound/");
  }

  @Test
  void aClaimWhoseSecretHasGoneCanStillBeDeleted() {
    tenant.create(request("stranded"));
    tenant.admin.secrets().inNamespace(tenant.name).withName("jfs").delete();
    delete("stranded");
  }

  @Test
  void aLateRepeatIsNotTakenForANewClaimOfTheSameName() {
    var earlier = request("reused");
    delete("reused");
    request("reused");

    assertThat(tenant.outcomeOf(earlier)).startsWith("FAILED_PRECONDITION");
    assertThat(tenant.files.tree()).doesNotContain("reused/");
  }

  private CreateVolumeRequest.Builder request(String name) {
    String handle = PersistentVolumes.handleFor(tenant.claim(name, ""));
    return tenant.requestForClaim(name).setName(handle).putParameters("pathPattern", name);
  }

  private Resource<PersistentVolumeClaim> claim(String name) {
    return tenant.admin.persistentVolumeClaims().inNamespace(tenant.name).withName(name);
  }

  private void delete(String name) {
    claim(name).delete();
    await().atMost(Duration.ofMinutes(1)).until(() -> claim(name).get() == null);
  }
}
