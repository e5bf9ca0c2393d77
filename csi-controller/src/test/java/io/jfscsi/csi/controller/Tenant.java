package io.jfscsi.csi.controller;

import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.grpc.StatusRuntimeException;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.csi.v1.CreateVolumeRequest;
import io.jfscsi.csi.v1.DeleteVolumeRequest;
import io.jfscsi.csi.v1.ValidateVolumeCapabilitiesRequest;
import io.jfscsi.csi.v1.VolumeCapability;
import io.jfscsi.csi.v1.VolumeCapability.AccessMode.Mode;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One test's namespace, with the Secret {@code jfs} of an empty database and bucket, and the calls
 * that Kubernetes would make.
 */
final class Tenant {
  static final long GIB = 1L << 30;
  private static final AtomicInteger SERIAL = new AtomicInteger();

  final RunningController controller = RunningController.shared();
  final KubernetesClient admin = controller.admin;
  final String name = "tenant-" + SERIAL.incrementAndGet();
  final String url = RedisServer.shared().newUrl();
  final Map<String, String> secret =
      new HashMap<>(
          Map.of(
              "name",
              name,
              "metaurl",
              url,
              "storage",
              "minio",
              "bucket",
              MinioServer.shared().newBucketUrl(),
              "access-key",
              MinioServer.ACCESS_KEY,
              "secret-key",
              MinioServer.SECRET_KEY,
              "trash-days",
              "0"));
  final StoredFiles files = new StoredFiles(url);

  Tenant() {
    apply(
        "{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {juicefs.com/enable-injection: 'true'}}}"
            .formatted(name));
    saveSecret("jfs", secret);
  }

  void saveSecret(String secretName, Map<String, String> values) {
    admin
        .resource(
            new SecretBuilder()
                .withNewMetadata()
                .withNamespace(name)
                .withName(secretName)
                .endMetadata()
                .withStringData(values)
                .build())
        .forceConflicts()
        .serverSideApply();
  }

  HasMetadata apply(String yaml) {
    return admin.resource("---\n" + yaml).inNamespace(name).create();
  }

  PersistentVolumeClaim claim(String claim, String metadata) {
    return (PersistentVolumeClaim)
        apply(
            "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, %s}, spec: {storageClassName: %s, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}"
                .formatted(claim, metadata, name));
  }

  /** Handles are unique in the cluster. */
  String handle(String volume) {
    return name + "-" + volume;
  }

  CreateVolumeRequest.Builder request(String volume, String... mountOptions) {
    var request = CreateVolumeRequest.newBuilder().setName(handle(volume)).putAllSecrets(secret);
    request.getCapacityRangeBuilder().setRequiredBytes(GIB);
    VolumeCapability.Builder capability = request.addVolumeCapabilitiesBuilder();
    capability.getMountBuilder().addAllMountFlags(List.of(mountOptions));
    capability.getAccessModeBuilder().setMode(Mode.MULTI_NODE_MULTI_WRITER);
    return request;
  }

  /** For a claim of the volume's name. */
  CreateVolumeRequest.Builder requestForClaim(String volume, String... mountOptions) {
    return request(volume, mountOptions)
        .putParameters("csi.storage.k8s.io/pvc/name", volume)
        .putParameters("csi.storage.k8s.io/pvc/namespace", name);
  }

  /** Returns the new volume's attributes. */
  Map<String, String> create(CreateVolumeRequest.Builder request) {
    return controller.csi.createVolume(request.build()).getVolume().getVolumeContextMap();
  }

  void createAt(String volume, String directory) {
    create(request(volume).putParameters("pathPattern", directory));
  }

  void delete(String volume) {
    var _ =
        controller.csi.deleteVolume(
            DeleteVolumeRequest.newBuilder()
                .setVolumeId(handle(volume))
                .putAllSecrets(secret)
                .build());
  }

  /**
   * Creates a PV, as a person or as a provisioner would, and waits until the controller has seen
   * it.
   */
  PersistentVolume persistentVolume(
      String volume,
      boolean provisioned,
      String secretName,
      Map<String, String> attributes,
      String... mountOptions) {
    PersistentVolume created =
        admin
            .resource(
                new PersistentVolumeBuilder()
                    .withNewMetadata()
                    .withName(handle(volume))
                    .withAnnotations(
                        provisioned
                            ? Map.of("pv.kubernetes.io/provisioned-by", "csi.juicefs.com")
                            : Map.of())
                    .endMetadata()
                    .withNewSpec()
                    .withAccessModes("ReadWriteMany")
                    .addToCapacity("storage", new Quantity("1Gi"))
                    .withPersistentVolumeReclaimPolicy("Delete")
                    .withMountOptions(mountOptions)
                    .withNewCsi()
                    .withDriver("csi.juicefs.com")
                    .withVolumeHandle(handle(volume))
                    .withVolumeAttributes(attributes)
                    .withNewNodePublishSecretRef(secretName, name)
                    .endCsi()
                    .endSpec()
                    .build())
            .create();
    // Without a Secret in the call, only a PV that the controller knows leads it to one.
    var validation =
        ValidateVolumeCapabilitiesRequest.newBuilder()
            .setVolumeId(handle(volume))
            .addAllVolumeCapabilities(request(volume).getVolumeCapabilitiesList())
            .build();
    await()
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofMinutes(1))
        .until(() ->
            !outcomeOf(
                    () -> {
                      var _ = controller.csi.validateVolumeCapabilities(validation);
                    })
                .contains("no Secret came"));
    return created;
  }

  /** A call's code and message. */
  static String outcomeOf(Runnable call) {
    try {
      call.run();
      return "OK";
    } catch (StatusRuntimeException e) {
      return String.valueOf(e.getMessage());
    }
  }

  String outcomeOf(CreateVolumeRequest.Builder request) {
    return outcomeOf(() -> create(request));
  }
}
