package io.jfscsi.csi.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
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
  void anyPasswordReachesTheClassesSecretUnchanged() {
    String manifests =
        Tool.render(
            """
            storageClasses:
              - name: odd
                backend: {name: odd, metaurl: redis, secretKey: 'a"b\\ #{{ x }}<é>: ''', trashDays: 0, envs: {TZ: UTC}}
            """);
    Secret secret =
        Stream.of(manifests.split("(?m)^---$"))
            .filter(text -> text.contains("kind: Secret"))
            .map(text -> new KubernetesSerialization().unmarshal(text, Secret.class))
            .findFirst()
            .orElseThrow();

    assertThat(secret.getStringData())
        .containsEntry("secret-key", "a\"b\\ #{{ x }}<é>: '")
        .containsEntry("trash-days", "0")
        .containsEntry("envs", "{\"TZ\":\"UTC\"}");
  }
}
