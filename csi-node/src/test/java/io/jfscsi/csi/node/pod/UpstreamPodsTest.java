package io.jfscsi.csi.node.pod;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.jfscsi.core.linux.MountTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UpstreamPodsTest {
  private static final Path POINT = Path.of("/data/jfs/pv-abcdef");

  private final Path kubelet;
  private final Path target;
  private final Pod pod;

  UpstreamPodsTest(@TempDir Path kubelet) throws IOException {
    this.kubelet = kubelet;
    target =
        Files.createDirectory(kubelet.resolve("pods"))
            .resolve("uid/volumes/kubernetes.io~csi/pv/mount");
    pod =
        new KubernetesSerialization()
            .unmarshal(
                """
                metadata:
                  annotations: {juicefs-%s: '%s'}
                spec:
                  containers:
                    - volumeMounts: [{name: cache, mountPath: /var/jfsCache}, {name: jfs-dir, mountPath: /jfs}]
                  volumes:
                    - {name: cache, hostPath: {path: /var/jfsCache}}
                    - {name: jfs-dir, hostPath: {path: /data/jfs}}
                """
                    .formatted("a".repeat(55), target),
                Pod.class);
  }

  @Test
  void theMountIsLookedForBelowThePodsOwnHostPath() {
    assertThat(UpstreamPods.hostDirectoryOf(pod)).contains(POINT.getParent());
  }

  @Test
  void aMountedTargetKeepsAPodWhoseOwnMountIsOutOfSight() {
    assertThat(isInUseWith(target)).isTrue();
  }

  @Test
  void aBindKeepsAPodThatHasNoAnnotationForIt() {
    assertThat(isInUseWith(POINT, kubelet.resolve("other"))).isTrue();
  }

  @Test
  void aTargetThatAwaitsItsBindKeepsThePod() throws IOException {
    Files.createDirectories(target);
    assertThat(isInUseWith(POINT)).isTrue();
  }

  @Test
  void aTargetBelowAnotherKubeletDirectoryKeepsThePod() throws IOException {
    Files.delete(kubelet.resolve("pods"));
    assertThat(isInUseWith(POINT)).isTrue();
  }

  @Test
  void aPodWhoseTargetsHaveGoneIsUnused() {
    assertThat(isInUseWith(POINT)).isFalse();
    assertThat(isInUseWith()).isFalse();
  }

  private boolean isInUseWith(Path... mounted) {
    List<MountTable.Mount> table =
        Stream.of(mounted)
            .map(
                point -> new MountTable.Mount("0:50", "/", point, List.of(), "fuse.juicefs", "jfs"))
            .toList();
    return UpstreamPods.isInUse(pod, POINT, table);
  }
}
