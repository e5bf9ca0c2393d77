package io.jfscsi.csi.controller;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.jfscsi.core.testing.MinioServer;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WebhookTest {
  private static final String POD =
      """
      apiVersion: v1
      kind: Pod
      metadata: {generateName: app-}
      spec:
        initContainers: [{name: prepare, image: app, volumeMounts: [{name: one, mountPath: /in}]}]
        containers:
          - name: app
            image: app
            resources: {requests: {cpu: 2, memory: 1Gi}, limits: {memory: 1Gi}}
            volumeMounts: [{name: one, mountPath: /one, subPath: x}, {name: two, mountPath: /two}, {name: scratch, mountPath: /tmp}]
        volumes:
          - {name: one, persistentVolumeClaim: {claimName: a}}
          - {name: two, %s}
          - {name: scratch, emptyDir: {}}
      """;

  private final Tenant tenant = new Tenant();

  @BeforeEach
  void storageClass() {
    tenant.apply(
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %s}
        provisioner: csi.juicefs.com
        mountOptions: ['subdir=${.node.name}']
        parameters:
          pathPattern: ${.node.name}
          csi.storage.k8s.io/node-publish-secret-name: jfs
          csi.storage.k8s.io/node-publish-secret-namespace: ${pvc.namespace}
        """
            .formatted(tenant.name));
    tenant.claim("a", "labels: {tenant: %s}".formatted(tenant.name));
  }

  private Pod pod(String secondVolume) {
    return (Pod) tenant.apply(POD.formatted(secondVolume));
  }

  @Test
  void eachClaimGetsANativeSidecarAheadOfTheInitContainers() {
    tenant.claim("b", "annotations: {juicefs/mount-memory-limit: 2Gi, juicefs/host-path: /etc}");

    Pod pod = pod("persistentVolumeClaim: {claimName: b, readOnly: true}");

    List<Container> init = pod.getSpec().getInitContainers();
    assertThat(init).map(Container::getName).containsExactly("jfs-mount", "jfs-mount-1", "prepare");
    assertThat(init.get(1).getRestartPolicy()).isEqualTo("Always");
    assertThat(init.get(1).getResources().getLimits()).containsEntry("memory", new Quantity("2Gi"));
    assertThat(init.get(2).getVolumeMounts())
        .map(VolumeMount::getName)
        .containsExactly("jfs-mount-data");
    List<VolumeMount> mounts = pod.getSpec().getContainers().getFirst().getVolumeMounts();
    assertThat(mounts)
        .map(mount -> mount.getName() + " " + mount.getSubPath() + " " + mount.getReadOnly())
        .containsExactly(
            "jfs-mount-data x null", "jfs-mount-1-data null true", "scratch null null");
    assertThat(tenant.admin.getKubernetesSerialization().asJson(pod))
        .doesNotContain(MinioServer.SECRET_KEY, tenant.url, "\"path\":\"/etc\"");
  }

  @Test
  void anEphemeralVolumeGetsOneAndAnotherDriversClaimDoesNot() {
    tenant.apply(
        "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s-other}, provisioner: example.com/other}"
            .formatted(tenant.name));
    String ephemeral =
        "ephemeral: {volumeClaimTemplate: {spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}}";

    assertThat(pod(ephemeral.formatted(tenant.name)).getSpec().getInitContainers()).hasSize(3);
    assertThat(pod(ephemeral.formatted(tenant.name + "-other")).getSpec().getInitContainers())
        .hasSize(2);
  }

  @Test
  void aPodThatComesBackWithAnotherInjectorsContainerKeepsOneSidecarInFront() {
    Pod again =
        pod("emptyDir: {}")
            .edit()
            .editMetadata()
            .withName("again")
            .withResourceVersion(null)
            .withUid(null)
            .withManagedFields()
            .endMetadata()
            .editSpec()
            .addToInitContainers(
                0,
                new ContainerBuilder()
                    .withName("agent")
                    .withImage("agent")
                    .addNewVolumeMount()
                    .withName("one")
                    .withMountPath("/in")
                    .endVolumeMount()
                    .build())
            .endSpec()
            .build();

    List<Container> init = tenant.admin.resource(again).create().getSpec().getInitContainers();

    assertThat(init).map(Container::getName).containsExactly("jfs-mount", "agent", "prepare");
    assertThat(init.get(1).getVolumeMounts().getFirst().getName()).isEqualTo("jfs-mount-data");
  }

  @Test
  void settingsThatASidecarCannotHonourAreNamedInWarnings() {
    tenant.persistentVolume(
        "b",
        false,
        "jfs",
        Map.of(
            "juicefs/mount-service-account", "reader",
            "juicefs/mount-labels", "{a: b}",
            "juicefs/mount-annotations", "{a: b}"));
    PersistentVolumeClaim claim = tenant.claim("b", "");
    claim.getSpec().setVolumeName(tenant.handle("b"));
    tenant.admin.resource(claim).update();
    String pod = POD.formatted("persistentVolumeClaim: {claimName: b}");

    assertThat(ApiServer.shared().kubectl(pod, "create", "-n", tenant.name, "--filename=-"))
        .contains(
            "juicefs/mount-service-account has no effect on the sidecar of the volume 'two'",
            "juicefs/mount-labels has no effect",
            "juicefs/mount-annotations has no effect")
        .doesNotContain(
            "mount-labels has no effect on the sidecar of the volume 'one'", "mountPodPatch");
  }

  @Test
  void anUnboundStaticClaimGetsOneIfThePvsThatFitAgree() {
    tenant.apply(
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: b}
        spec: {storageClassName: "", accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}, selector: {matchLabels: {for: %s}}}
        """
            .formatted(tenant.name));
    String second = "persistentVolumeClaim: {claimName: b}";
    assertThatThrownBy(() -> pod(second)).hasMessageContaining("no PV fits its claim");

    offer("first", Map.of("subPath", "first"));
    offer("second", Map.of("subPath", "second"));
    assertThat(pod(second).getSpec().getInitContainers()).hasSize(3);

    offer("third", Map.of("juicefs/mount-cache-emptydir", ""));
    assertThatThrownBy(() -> pod(second))
        .hasMessageContaining("name one in the claim's volumeName");
  }

  private void offer(String name, Map<String, String> attributes) {
    PersistentVolume volume = tenant.persistentVolume(name, false, "jfs", attributes);
    volume.getMetadata().getLabels().put("for", tenant.name);
    tenant.admin.resource(volume).update();
  }

  @Test
  void aRefusalNamesTheCause() {
    assertThatThrownBy(() -> pod("persistentVolumeClaim: {claimName: missing}"))
        .hasMessageContaining("'two' cannot get a sidecar: its PVC does not exist");
    tenant.admin.secrets().inNamespace(tenant.name).withName("jfs").delete();
    assertThatThrownBy(() -> pod("emptyDir: {}"))
        .hasMessageContaining("the Secret " + tenant.name + "/jfs does not exist");
  }

  @Test
  void theConfigMapSizesASidecarAfterItsContainers() throws IOException {
    Files.writeString(
        tenant.controller.options.config,
        "mountPodPatch: [{pvcSelector: {matchLabels: {tenant: %s}}, resourcePercentages: {requests: {cpu: 30%%, memory: 50 %%}, limits: {memory: 10%%}}}]"
            .formatted(tenant.name));

    var resources = pod("emptyDir: {}").getSpec().getInitContainers().getFirst().getResources();

    assertThat(resources.getRequests())
        .isEqualTo(Map.of("cpu", new Quantity("600m"), "memory", new Quantity("300Mi")));
    assertThat(resources.getLimits()).isEqualTo(Map.of("memory", new Quantity("300Mi")));
  }

  @Test
  void theSettingsArriveOnceTheClaimIsBoundAndBelongToThePod() {
    Pod pod = pod("emptyDir: {}");
    assertThat(settingsOf(pod).get()).isNull();

    bind();

    Secret secret = settingsOf(pod).waitUntilCondition(Objects::nonNull, 1, TimeUnit.MINUTES);
    assertThat(secret.hasOwnerReferenceFor(pod)).isTrue();
    assertThat(new String(Base64.getDecoder().decode(secret.getData().get("settings.json")), UTF_8))
        .contains(tenant.url, "/node1/own");
  }

  @Test
  void anUnlabelledNamespaceGetsNoCredentials() {
    Pod pod = pod("emptyDir: {}");
    var namespace = tenant.admin.namespaces().withName(tenant.name).require();
    namespace.getMetadata().getLabels().remove("juicefs.com/enable-injection");
    tenant.admin.resource(namespace).update();
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() ->
            tenant.controller.events(tenant.name).toString().contains("need the namespace label"));

    bind();

    assertThat(settingsOf(pod).get()).isNull();
  }

  @Test
  void theControllerCanNeitherListSecretsNorWriteOtherPeoples() {
    var secrets = tenant.controller.own.secrets().inNamespace(tenant.name);
    Secret changed = secrets.withName("jfs").require();
    changed.getData().put("metaurl", "eA==");

    assertThatThrownBy(secrets::list).hasMessageContaining("forbidden");
    // The API server takes a moment to load a new admission policy.
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() ->
            assertThatThrownBy(() -> secrets.resource(changed).dryRun().update())
                .hasMessageContaining("only the finalizers"));
  }

  private void bind() {
    tenant.persistentVolume(
        "a",
        true,
        "jfs",
        Map.of("subPath", "own", "mountOptions", "subdir=node1"),
        "subdir=${.node.name}");
    PersistentVolumeClaim claim =
        tenant.admin.persistentVolumeClaims().inNamespace(tenant.name).withName("a").require();
    claim.getSpec().setVolumeName(tenant.handle("a"));
    claim = tenant.admin.resource(claim).update();
    claim.getStatus().setPhase("Bound");
    tenant.admin.resource(claim).updateStatus();
  }

  private Resource<Secret> settingsOf(Pod pod) {
    String name =
        pod.getSpec().getVolumes().stream()
            .filter(volume -> volume.getSecret() != null)
            .findFirst()
            .orElseThrow()
            .getSecret()
            .getSecretName();
    return tenant.admin.secrets().inNamespace(tenant.name).withName(name);
  }
}
