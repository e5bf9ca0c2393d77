package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedCluster.class)
class ReclaimTest {
  @Test
  void aSharedDirectoryGoesWithItsLastClaimAndItsSpaceReturnsWithNothingMounted(Sandbox box) {
    var stored = new StoredVolume(box);
    box.storageClass("  pathPattern: shared");
    box.claim("first");
    box.claim("second");
    box.runPod("app", "node1", "second");
    box.shell("app", "echo kept >/data/file").output();

    delete(box, "first");
    assertThat(stored.topLevel()).containsExactly("shared");
    assertThat(box.shell("app", "cat /data/file").output()).isEqualTo("kept");

    box.kubectl("delete", "pod/app").output();
    delete(box, "second");
    assertThat(stored.topLevel()).isEmpty();
    assertThat(stored.objects("chunks/")).as("in the trash").hasSize(1);

    stored.ageTrash();
    MountedClaim.eventually(() -> assertThat(stored.objects("chunks/")).isEmpty());
    MountedClaim.eventually(() -> assertThat(stored.objects("meta/dump-")).isNotEmpty());
  }

  private static void delete(Sandbox box, String claim) {
    box.await("pvc/" + claim, "jsonpath={.status.phase}=Bound");
    String volume = box.get("pvc/" + claim, ".spec.volumeName");
    box.kubectl("delete", "pvc", claim).output();
    box.await("pv/" + volume, "delete");
  }
}
