package io.jfscsi.csi.controller.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.StatusBuilder;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionRequest;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionResponseBuilder;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionReview;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionReviewBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.jfscsi.core.FsException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns the API server's review of a new pod into a patch, or into a refusal with its cause. */
final class Admission {
  private final KubernetesSerialization json = new KubernetesSerialization();
  private final Sidecars sidecars;

  Admission(Sidecars sidecars) {
    this.sidecars = sidecars;
  }

  /** Empty if the text is no review of a pod. */
  Optional<String> review(String text) {
    AdmissionRequest request;
    try {
      request = json.unmarshal(text, AdmissionReview.class).getRequest();
    } catch (RuntimeException notAReview) {
      return Optional.empty();
    }
    if (request == null || !(request.getObject() instanceof Pod pod)) {
      return Optional.empty();
    }
    pod.getMetadata().setNamespace(request.getNamespace());
    var response = new AdmissionResponseBuilder().withUid(request.getUid()).withAllowed(true);
    var injection = new Injection(sidecars, pod);
    try {
      if (injection.apply()) {
        var patch =
            List.of(
                set("/spec", pod.getSpec()),
                set("/metadata/labels", pod.getMetadata().getLabels()),
                set("/metadata/annotations", pod.getMetadata().getAnnotations()));
        response
            .withPatchType("JSONPatch")
            .withPatch(Base64.getEncoder().encodeToString(json.asJson(patch).getBytes(UTF_8)));
      }
    } catch (FsException | KubernetesClientException e) {
      response
          .withAllowed(false)
          .withStatus(new StatusBuilder().withMessage(e.getMessage()).build());
    }
    return Optional.of(
        json.asJson(
            new AdmissionReviewBuilder()
                .withResponse(response.withWarnings(injection.warnings()).build())
                .build()));
  }

  private static Map<String, Object> set(String path, Object value) {
    return Map.of("op", "add", "path", path, "value", value);
  }
}
