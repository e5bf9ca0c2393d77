package io.jfscsi.csi.node.pod;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.Pod;
import io.jfscsi.core.FsException;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.options.OptionList;
import io.jfscsi.csi.common.client.ClientContainer;
import io.jfscsi.csi.common.settings.DriverConfig;
import io.jfscsi.csi.common.settings.Placement;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LaunchPlannerTest {
  private final LaunchPlanner planner =
      new LaunchPlanner(
          "csi.juicefs.com",
          "kube-system",
          "node1",
          new ClientContainer.Image("jfs-csi:1", "Never"),
          List.of(),
          "text");
  private final Map<String, String> secret =
      new HashMap<>(
          Map.of(
              "name",
              "jfs",
              "metaurl",
              "redis://:planted@host/1",
              "storage",
              "s3",
              "bucket",
              "b",
              "secret-key",
              "planted",
              "envs",
              "{KEY: planted}"));
  private final Map<String, String> attributes = new HashMap<>();
  private final Map<String, String> claimAnnotations = new HashMap<>();
  private String options = "";
  private String config = "";

  @Test
  void theMountPodHasNoPrivilegeTokenOrCredential() throws FsException {
    Launch launch = plan();

    assertThat(container().getSecurityContext().getCapabilities().getDrop()).containsExactly("ALL");
    assertThat(container().getSecurityContext().getAllowPrivilegeEscalation()).isFalse();
    assertThat(pod().getSpec().getAutomountServiceAccountToken()).isFalse();
    assertThat(launch.toString()).doesNotContain("planted");
    assertThat(launch.settings().format()).containsEntry("secret-key", "planted");
  }

  @Test
  void aServiceAccountBringsItsToken() throws FsException {
    attributes.put("juicefs/mount-service-account", "s3-writer");

    assertThat(pod().getSpec().getServiceAccountName()).isEqualTo("s3-writer");
    assertThat(pod().getSpec().getAutomountServiceAccountToken()).isTrue();
  }

  @Test
  void aClaimSetsResourcesAndNothingElse() throws FsException {
    Launch plain = plan();
    claimAnnotations.putAll(
        Map.of("juicefs/host-path", "/etc", "juicefs/mount-service-account", "admin"));
    assertThat(plan().startsSameClientAs(plain)).isTrue();
    assertThat(plan().notices()).hasSize(2);

    attributes.put("juicefs/mount-memory-limit", "2Gi");
    claimAnnotations.put("juicefs/mount-memory-limit", "1Gi");
    options = "buffer-size=25%";
    assertThat(container().getResources().getLimits().get("memory")).hasToString("1Gi");
    assertThat(clientOptions().value("buffer-size")).isEqualTo("256");

    config = "mountPodPatch: [{resources: {limits: {memory: 4Gi}}}]";
    assertThat(clientOptions().value("buffer-size")).isEqualTo("1024");
  }

  @Test
  void settingsCannotDisguiseTheMountPod() throws FsException {
    attributes.put("juicefs/mount-labels", "{app.kubernetes.io/name: other, team: blue}");

    assertThat(pod().getMetadata().getLabels())
        .isEqualTo(
            Map.of(
                "app.kubernetes.io/name",
                "juicefs-mount",
                "team",
                "blue",
                "volume-id",
                "any-text"));
  }

  @Test
  void eachKindOfCacheGetsADirectoryOfTheVolumesOwn() throws FsException {
    assertThat(clientOptions().value("cache-dir")).isEqualTo("/var/jfsCache/pv");

    options = "cache-dir=/a/, /b";
    attributes.put("juicefs/mount-cache-pvc", "disk");
    config = "mountPodPatch: [{cacheDirs: [{type: Ephemeral, storage: 1Gi}, {type: emptydir}]}]";
    assertThat(clientOptions().value("cache-dir"))
        .isEqualTo("/var/jfsCache-1/pv:/var/jfsCache-2/pv:/var/jfsCache-3/pv:/a/pv:/b/pv");
    var volumes = pod().getSpec().getVolumes();
    assertThat(volumes.get(1).getPersistentVolumeClaim().getClaimName()).isEqualTo("disk");
    assertThat(
            volumes.get(2).getEphemeral().getVolumeClaimTemplate().getMetadata().getAnnotations())
        .containsEntry("volume.kubernetes.io/selected-node", "node1");
    assertThat(volumes.get(3).getEmptyDir()).isNotNull();
  }

  @Test
  void writebackNeedsACacheThatOutlivesThePod() {
    options = "writeback,cache-dir=memory";
    assertThatThrownBy(this::plan).hasMessageContaining("'writeback' needs a cache");

    options = "writeback";
    attributes.put("juicefs/mount-cache-emptydir", "");
    assertThatThrownBy(this::plan).hasMessageContaining("'writeback' needs a cache");
  }

  @Test
  void aReadOnlyVolumeNeverFormatsOrSetsAQuota() throws FsException {
    attributes.put("capacity", "1000");
    assertThat(plan().settings().capacityBytes()).isEqualTo(1000);

    config = "enableSetQuota: false";
    assertThat(plan().settings().capacityBytes()).isZero();

    config = "";
    options = "ro";
    assertThat(plan().settings().format()).isEmpty();
    assertThat(plan().settings().capacityBytes()).isZero();
    assertThat(plan().shape().kernelFlags()).containsExactly("default_permissions", "ro");
  }

  @Test
  void aNewPasswordIsATakeOverButANewDirectoryIsANewMount() throws FsException {
    Launch first = plan();
    attributes.put("juicefs/mount-delete-delay", "1m");
    assertThat(plan().startsSameClientAs(first)).isTrue();

    secret.put("metaurl", "redis://:rotated@host/1");
    assertThat(plan().startsSameClientAs(first)).isFalse();
    assertThat(plan().shape()).isEqualTo(first.shape());

    options = "subdir=/other";
    assertThat(plan().shape()).isNotEqualTo(first.shape());
  }

  @Test
  void theClientUnderstandsWhatItIsSent() throws FsException {
    options = "subdir=\"a, b\",attrcacheto=5,noatime,log-level=debug";
    attributes.put("juicefs/clean-cache", "true");
    var flags = ClientFlags.parse(plan().settings().mount());

    assertThat(flags.subdir()).isEqualTo("/a, b");
    assertThat(flags.cleansCache()).isTrue();
    assertThat(container().getEnv()).contains(new EnvVar("JFS_LOG_LEVEL", "debug", null));

    options = "cache-sise=1";
    assertThatThrownBy(this::plan).hasMessage("unknown mount option 'cache-sise'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "writeback|writeback,cache-dir=/other|false", "writeback|writeback=false|false",
            "noatime|enable-xattr|false",
        "noatime|all-squash=1:1|false", "noatime|cache-dir=/other|true",
            "writeback|writeback,cache-size=1|true"
      })
  void aLiveMountKeepsWhatStagedBlocksOrTheKernelDependOn(String before, String after, boolean live)
      throws FsException {
    options = before;
    Launch first = plan();
    options = after;

    assertThat(plan().shape().equals(first.shape())).isEqualTo(live);
  }

  @Test
  void aProbeOfTheMountPointIsDroppedAndReported() throws FsException {
    config = "mountPodPatch: [{readinessProbe: {exec: {command: [stat, '${MOUNT_POINT}']}}}]";

    assertThat(container().getReadinessProbe()).isNull();
    assertThat(plan().notices()).singleElement().asString().contains("readinessProbe");
  }

  @Test
  void aHandleIsNeverAPath() {
    assertThat(
            VolumeRequest.nameOf("../x", Path.of("/pods/1/volumes/kubernetes.io~csi/pv.1/mount")))
        .isEqualTo("pv.1");
    assertThat(VolumeRequest.nameOf("../x", Path.of("/elsewhere"))).matches("volume-[0-9a-f-]+");
    assertThat(planner.podName("A.b".repeat(80))).matches("[a-z0-9-]{1,253}");
  }

  private Launch plan() throws FsException {
    var placement = new Placement("shop", "data", "", Map.of(), claimAnnotations, Map.of());
    return planner.plan(
        new VolumeRequest("pv", "../Any text", attributes, List.of(options), secret),
        new Surroundings("uid", placement),
        DriverConfig.parse(config));
  }

  private Pod pod() throws FsException {
    return plan().pod("name", Path.of("/run/sockets"));
  }

  private Container container() throws FsException {
    return pod().getSpec().getContainers().getFirst();
  }

  private OptionList clientOptions() throws FsException {
    return OptionList.of(plan().settings().mount());
  }
}
