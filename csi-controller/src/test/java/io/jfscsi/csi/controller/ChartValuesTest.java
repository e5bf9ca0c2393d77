package io.jfscsi.csi.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.jfscsi.csi.controller.cluster.Pods;
import io.jfscsi.csi.controller.cluster.SecretRef;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChartValuesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          dashboard: {enabled: true} | dashboard
          mountMode: process | mountMode
          mountMode: serverless | mountMode
          validatingWebhook: {enabled: true} | validatingWebhook
          node: {storageClassShareMount: true} | storageClassShareMount
          storageClasses: [{name: a}] | needs backend or existingSecret
          """)
  void whatIsLeftOutOrIncompleteIsRefusedByName(String values, String name) {
    assertThatThrownBy(() -> Tool.render(values)).hasMessageContaining(name);
  }

  @Test
  void sidecarModeAloneRunsNoNodePlugin() {
    assertThat(Tool.render("mountMode: sidecar"))
        .contains("kind: MutatingWebhookConfiguration")
        .doesNotContain("kind: DaemonSet");
    assertThat(Tool.render("mountMode: ' MountPod | Sidecar '"))
        .contains("kind: MutatingWebhookConfiguration", "kind: DaemonSet");
    assertThat(Tool.render("")).doesNotContain("kind: MutatingWebhookConfiguration");
  }

  @Test
  void trustedSecretsReachTheControllerAndTheDoctor() {
    String manifests = Tool.render("controller: {trustedSecrets: [a/one, b/two]}");
    PodSpec spec = firstOf(StatefulSet.class, manifests).getSpec().getTemplate().getSpec();
    var options = new ControllerOptions();

    ControllerMain.commandLine(options)
        .parseArgs(spec.getContainers().getFirst().getArgs().toArray(String[]::new));

    assertThat(options.trustedSecrets).map(SecretRef::toString).containsExactly("a/one", "b/two");
    assertThat(Pods.flag(new PodBuilder().withSpec(spec).build(), "--trusted-secret"))
        .containsExactly("a/one", "b/two");
  }

  private static <T> T firstOf(Class<T> kind, String manifests) {
    return Stream.of(manifests.split("(?m)^---$"))
        .filter(text -> text.contains("\nkind: " + kind.getSimpleName()))
        .map(text -> new KubernetesSerialization().unmarshal(text, kind))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void anyPasswordReachesTheClassesSecretUnchanged() {
    String manifests =
        Tool.render(
            """
            storageClasses:
              - name: odd
                backend: {name: odd, metaurl: redis, secretKey: 'a"b\\ #{{ x }}<é>: ''', trashDays: 0, envs: {TZ: UTC}}
            """);
    assertThat(firstOf(Secret.class, manifests).getStringData())
        .containsEntry("secret-key", "a\"b\\ #{{ x }}<é>: '")
        .containsEntry("trash-days", "0")
        .containsEntry("envs", "{\"TZ\":\"UTC\"}");
  }
}
