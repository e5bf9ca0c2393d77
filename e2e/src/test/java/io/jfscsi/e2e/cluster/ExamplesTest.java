package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedCluster.class)
class ExamplesTest {
  @Test
  void aSnapshotAndACloneHoldTheirSourcesFilesWhenBoundAndThenGoTheirOwnWay(Sandbox box)
      throws IOException {
    Examples examples = Examples.in(box);
    examples.apply("dynamic");
    box.await("pod/dynamic", "condition=Ready");
    box.shell(
            "dynamic",
            "cd /data; mkdir dir; seq 300000 >dir/file; chown 7:8 dir/file; chmod 640 dir/file; ln -s dir/file link")
        .output();

    examples.apply("snapshot", "clone");
    box.await("pvc/restored", "jsonpath={.status.phase}=Bound");
    box.await("pvc/clone", "jsonpath={.status.phase}=Bound");
    box.shell("dynamic", "echo changed >/data/dir/file").output();
    box.kubectl("delete", "volumesnapshot/snapshot", "--timeout=60s").output();

    for (String copy : List.of("restored", "clone")) {
      box.await("pod/" + copy, "condition=Ready");
      assertThat(
              box.shell(
                      copy,
                      "cd /data; seq 300000 | cmp - link; stat -c %u:%g:%a dir/file; echo mine >link")
                  .output())
          .isEqualTo("7:8:640");
    }
    assertThat(box.shell("dynamic", "cat /data/link").output()).isEqualTo("changed");
    assertThat(box.bytesShownBy("clone")).isEqualTo(1L << 30);
  }

  @Test
  void patternedStaticAndCachedVolumesGetWhatTheyAskFor(Sandbox box) throws IOException {
    Examples.in(box).apply("path-pattern", "static", "cache");
    for (String pod : List.of("path-pattern", "static", "cache")) {
      box.await("pod/" + pod, "condition=Ready");
      assertThat(
              box.shell(pod, "cd /data; seq 100000 >file; seq 100000 | cmp - file; df .").output())
          .contains("jfs-csi:");
    }

    assertThat(
            box.get(
                "pv/" + box.get("pvc/path-pattern", ".spec.volumeName"),
                ".spec.csi.volumeAttributes.subPath"))
        .isEqualTo("teams/" + box.name() + "/web");
    var cached = MountedClaim.of(box, "cache", box.get("pod/cache", ".spec.nodeName"));
    assertThat(cached.get(cached.mountPod(), ".spec.containers[0].resources.limits.memory"))
        .isEqualTo("2Gi");
    MountedClaim.eventually(() ->
        assertThat(
                box.cluster()
                    .onNode(
                        cached.node(),
                        "find",
                        "/var/lib/juicefs/fast-disk/" + cached.volume(),
                        "-path",
                        "*/chunks/*",
                        "-type",
                        "f")
                    .output())
            .isNotEmpty());
  }
}
