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

  @Test
  void nestedVolumesAndThoseOfJuiceFsTakeOnlyTheirOwnDirectories(Sandbox box) {
    box.storageClass(
        "  pathPattern: nested/${.pvc.name}", "mountOptions: ['subdir=${.pvc.namespace}']");
    box.claim("first");
    box.claim("second");
    box.staticVolume("whole", Sandbox.SECRET, "", "");
    box.await("pvc/second", "jsonpath={.status.phase}=Bound");
    box.runPod("admin", "node1", "whole");
    box.shell(
            "admin",
            "cd /data; mkdir -p old/own; touch old/own/file old/sibling; echo >%s/nested/second/file"
                .formatted(box.name()))
        .output();

    // JuiceFS's provisioners leave the PV as the only record of a volume.
    box.staticVolume("old", Sandbox.SECRET, "subPath: own", "subdir=/old");
    box.kubectl(
            "patch",
            "pv",
            box.name() + "-old",
            "-p",
            """
            {"metadata": {"annotations": {"pv.kubernetes.io/provisioned-by": "%s"}},
             "spec": {"persistentVolumeReclaimPolicy": "Delete"}}
            """
                .formatted(Driver.NAME))
        .output();
    delete(box, "old");
    delete(box, "first");

    MountedClaim.eventually(() ->
        assertThat(
                box.shell("admin", "cd /data; ls -d old/* */nested/* */nested/*/*")
                    .run()
                    .out()
                    .lines())
            .containsExactly(
                "old/sibling", box.name() + "/nested/second", box.name() + "/nested/second/file"));
  }

  private static void delete(Sandbox box, String claim) {
    box.await("pvc/" + claim, "jsonpath={.status.phase}=Bound");
    String volume = box.get("pvc/" + claim, ".spec.volumeName");
    box.kubectl("delete", "pvc", claim).output();
    box.await("pv/" + volume, "delete");
  }
}
