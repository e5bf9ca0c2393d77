package io.jfscsi.csi.common.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Quantity;
import io.jfscsi.core.FsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DriverConfigTest {
  private static final Placement CLAIM =
      new Placement("shop", "data", "fast", Map.of("team", "blue"), Map.of(), Map.of("zone", "a"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "pvcSelector: {}|true",
        "pvcSelector: {matchName: data, matchLabels: {team: blue}}|true",
        "pvcSelector: {matchStorageClassName: fast, matchLabels: {team: red}}|false",
        "pvcSelector: {matchExpressions: [{key: team, operator: NotIn, values: [red]}]}|true",
        "pvcSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}|false",
        "nodeSelector: {matchLabels: {zone: a}}|true",
        "nodeSelector: {matchLabels: {zone: b}}|false"
      })
  void anEntryAppliesWhenAllItsTermsHold(String selector, boolean applies) throws FsException {
    assertThat(patch("mountPodPatch: [{%s, hostPID: true}]".formatted(selector)).hostPID() != null)
        .isEqualTo(applies);
  }

  @Test
  void aLaterEntryReplacesAFieldButAddsVolumes() throws FsException {
    PodPatch patch =
        patch(
            """
            mountPodPatch:
              - labels: {a: 1}
                volumes: [{name: one, hostPath: {path: /first}}]
              - labels: {b: "${VOLUME_ID}"}
                volumes: [{name: one, hostPath: {path: /second}}, {name: two, hostPath: {path: /other}}]
            """);

    assertThat(patch.labels()).isEqualTo(Map.of("b", "\"$1 ${VOLUME_ID}"));
    assertThat(patch.volumes())
        .map(volume -> volume.getHostPath().getPath())
        .containsExactly("/first", "/other");
  }

  @Test
  void kubernetesTypesAreReadAsKubernetesDoes() throws FsException {
    PodPatch patch =
        patch(
            """
            mountPodPatch:
              - resources: {limits: {cpu: 2, memory: 1Gi}}
                livenessProbe: {httpGet: {path: /metrics, port: 9567}}
            """);

    assertThat(patch.resources().getLimits())
        .isEqualTo(Map.of("cpu", new Quantity("2"), "memory", new Quantity("1Gi")));
    assertThat(patch.livenessProbe().getHttpGet().getPort().getIntVal()).isEqualTo(9567);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "[a]|must be a map",
        "a: b: c|line 1",
        "mountPodPatch: none|mountPodPatch",
        "mountPodPatch: [{pvcSelector: {matchLabel: {a: b}}}]|matchLabel",
        "mountPodPatch: [{pvcSelector: {matchExpressions: [{key: a, operator: Is}]}}]|Is",
        "mountPodPatch: [{pvcSelector: {matchExpressions: [{key: a}]}}]|operator",
        "mountPodPatch: [{hostPID: perhaps}]|hostPID",
        "mountPodPatch: [{resources: {limits: {memory: lots}}}]|memory",
        "mountPodPatch: [{cacheDirs: [{type: PVC}]}]|a name",
        "mountPodPatch: [{annotations: {juicefs-delete-delay: soon}}]|juicefs-delete-delay"
      })
  void aMistakeIsNamed(String yaml, String named) {
    assertThatThrownBy(() -> DriverConfig.parse(yaml))
        .isInstanceOf(FsException.class)
        .hasMessageContaining(named);
  }

  @Test
  void emptyItemsMeanNothing() throws FsException {
    PodPatch patch =
        patch("mountPodPatch:\n- mountOptions:\n  - ro\n  -\n  cacheDirs:\n  -\n  labels:\n-\n");

    assertThat(patch.mountOptions()).containsExactly("ro");
    assertThat(patch.cacheDirs()).isEmpty();
  }

  @Test
  void keysWithoutEffectAreReported() throws FsException {
    assertThat(
            DriverConfig.parse("{enableNodeSelector: true, mountPodPatch: [{ceMountImage: a}]}")
                .notices())
        .containsExactly(
            "the ConfigMap's key 'enableNodeSelector' has no effect",
            "the ConfigMap's key 'ceMountImage' has no effect");
  }

  @Test
  void aBadEditLeavesTheLastGoodVersionInUse(@TempDir Path folder) throws Exception {
    Path path = folder.resolve("config.yaml");
    var file = new ConfigFile(path);
    assertThat(file.current()).isEqualTo(DriverConfig.DEFAULTS);

    Files.writeString(path, "enableSetQuota: FALSE");
    assertThat(file.current().enableSetQuota()).isFalse();

    Files.writeString(path, "enableSetQuota: [");
    assertThat(file.current().enableSetQuota()).isFalse();
    assertThat(file.current().notices()).singleElement().asString().contains("stay in use");

    Files.writeString(path, "");
    assertThat(file.current()).isEqualTo(DriverConfig.DEFAULTS);
  }

  private static PodPatch patch(String yaml) throws FsException {
    return DriverConfig.parse(yaml).patchFor(CLAIM, Map.of("VOLUME_ID", "\"$1 ${VOLUME_ID}"));
  }
}
