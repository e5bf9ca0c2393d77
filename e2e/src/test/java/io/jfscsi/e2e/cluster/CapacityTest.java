package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Command;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedCluster.class)
class CapacityTest {
  private static final String WRITE_6_MB =
      "dd if=/dev/zero of=/data/file bs=1000000 count=6 conv=fsync";

  @Test
  void theQuotaIsExactHoldsFromTheFirstWriteAndGrowsOnline(Sandbox box) {
    box.storageClass();
    box.apply(box.claimManifest("data", "4Mi", ""));
    box.runPod("app", "node1", "data");

    assertThat(box.bytesShownBy("app")).isEqualTo(4L << 20);
    Command.Result refused = box.shell("app", WRITE_6_MB).run();
    assertThat(refused.exitCode()).isNotZero();
    assertThat(refused.text()).containsIgnoringCase("quota exceeded");

    box.kubectl(
            "patch",
            "pvc/data",
            "--patch={\"spec\": {\"resources\": {\"requests\": {\"storage\": \"20Mi\"}}}}")
        .output();
    box.await("pvc/data", "jsonpath={.status.capacity.storage}=20Mi");
    MountedClaim.eventually(() -> assertThat(box.bytesShownBy("app")).isEqualTo(20L << 20));
    box.shell("app", WRITE_6_MB).output();
  }
}
