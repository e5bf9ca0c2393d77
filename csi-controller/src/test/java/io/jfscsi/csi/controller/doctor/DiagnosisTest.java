package io.jfscsi.csi.controller.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.csi.controller.ApiServer;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiagnosisTest {
  private final KubernetesClient api = ApiServer.shared().admin();

  @Test
  void aPodThatHasANodeIsNotBlamedForItsWaitForOne() throws InterruptedException {
    api.resource("---\n{apiVersion: v1, kind: Namespace, metadata: {name: scheduled}}").create();
    var pod =
        (Pod)
            api.resource(
                    "---\n{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: scheduled}, spec: {nodeName: node, containers: [{name: app, image: app}]}}")
                .create();
    for (String reason : List.of("FailedScheduling", "FailedMount")) {
      api.resource(
              "---\n{apiVersion: v1, kind: Event, metadata: {generateName: app, namespace: scheduled}, type: Warning, reason: %s, involvedObject: {namespace: scheduled, uid: '%s'}}"
                  .formatted(reason, pod.getMetadata().getUid()))
          .create();
    }

    List<Finding> findings =
        Diagnosis.of(
            new Installation(api, "csi.juicefs.com"),
            new Subject("scheduled", List.of(), List.of(pod), true));

    assertThat(findings.toString()).contains("FailedMount").doesNotContain("FailedScheduling");
  }

  @Test
  void theServerlessLabelIsNamedForAPendingPod() throws InterruptedException {
    api.resource(
            "---\n{apiVersion: v1, kind: Namespace, metadata: {name: serverless, labels: {juicefs.com/enable-serverless-injection: 'true'}}}")
        .create();
    var pod =
        (Pod)
            api.resource(
                    "---\n{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: serverless}, spec: {containers: [{name: app, image: app}]}}")
                .create();

    List<Finding> findings =
        Diagnosis.of(
            new Installation(api, "csi.juicefs.com"),
            new Subject("serverless", List.of(), List.of(pod), true));

    assertThat(findings)
        .contains(
            Finding.warn(
                "pod serverless/app",
                "its namespace's label juicefs.com/enable-serverless-injection has no effect"));
  }
}
