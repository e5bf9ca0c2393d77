package io.jfscsi.e2e.cluster;

import io.jfscsi.e2e.fixture.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * One test's namespace, with an empty Redis database, a bucket name, and the Secret {@code jfs}
 * that points at both. Closing it removes what the test applied.
 */
public final class Sandbox implements AutoCloseable {
  public static final String SECRET = "jfs";

  private final Cluster cluster;
  private final List<String> applied = new ArrayList<>();
  private final String name;
  private final String metaUrl;

  Sandbox(Cluster cluster) {
    this.cluster = cluster;
    String redis = "redis://" + cluster.redisAddress();
    int serial =
        Integer.parseInt(cluster.run("redis-cli", "-u", redis, "incr", "sandboxes").output());
    name = "test-" + serial;
    metaUrl = redis + "/" + (16 + serial % 1000);
    cluster.run("redis-cli", "-u", metaUrl, "flushdb").output();
    kubectl("apply", "-f", "-")
        .input(
            """
            ---
            {apiVersion: v1, kind: Namespace, metadata: {name: %1$s}}
            ---
            apiVersion: v1
            kind: Secret
            metadata: {name: %2$s}
            stringData:
              {name: %1$s, metaurl: "%3$s", storage: minio, bucket: "%4$s", access-key: %5$s, secret-key: %5$s}
            """
                .formatted(name, SECRET, metaUrl, bucketUrl(), Cluster.MINIO_KEY))
        .output();
    await("serviceaccount/default", "create"); // No pod is admitted before it exists.
  }

  public Cluster cluster() {
    return cluster;
  }

  /** The name of the namespace, the file system, the bucket and the StorageClass. */
  public String name() {
    return name;
  }

  public String metaUrl() {
    return metaUrl;
  }

  public String bucketUrl() {
    return "http://" + cluster.minioAddress() + "/" + name;
  }

  public Command kubectl(Object... arguments) {
    return cluster.kubectl("--namespace", name, arguments);
  }

  public void apply(String yaml) {
    applied.add(yaml);
    kubectl("apply", "-f", "-").input(yaml).output();
  }

  /** One field of an object, as in {@code get("pvc/data", ".status.phase")}. */
  public String get(String object, String jsonPath) {
    return kubectl("get", object, "-o", "jsonpath={" + jsonPath + "}").output();
  }

  /** Waits as {@code kubectl wait --for} does, as in {@code await("pod/a", "condition=Ready")}. */
  public void await(String object, String condition) {
    kubectl("wait", object, "--for=" + condition, "--timeout=120s").output();
  }

  /**
   * Creates the StorageClass. Extra lines follow its parameters: indent one by two spaces to add a
   * parameter, or not at all to add a field such as {@code mountOptions}.
   */
  public void storageClass(String... extraLines) {
    var yaml =
        new StringBuilder(
            """
            apiVersion: storage.k8s.io/v1
            kind: StorageClass
            metadata: {name: %s}
            provisioner: %s
            allowVolumeExpansion: true
            parameters:
            """
                .formatted(name, Driver.NAME));
    for (String use : List.of("provisioner", "node-publish", "controller-expand")) {
      yaml.append("  csi.storage.k8s.io/%s-secret-name: %s\n".formatted(use, SECRET));
      yaml.append("  csi.storage.k8s.io/%s-secret-namespace: %s\n".formatted(use, name));
    }
    apply(yaml + String.join("\n", extraLines));
  }

  /** Creates a 1 GiB ReadWriteMany claim of that class, and does not wait. */
  public void claim(String claim) {
    apply(claimManifest(claim, "1Gi", ""));
  }

  /** Such a claim, of any size and with more fields in its spec. */
  String claimManifest(String claim, String size, String fields) {
    return """
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: %s}
    spec: {storageClassName: %s, accessModes: [ReadWriteMany], resources: {requests: {storage: %s}}, %s}
    """
        .formatted(claim, name, size, fields);
  }

  /** Creates a PV, named after the sandbox and the claim, and that claim. */
  void staticVolume(String claim, String secret, String attributes, String options) {
    staticVolume(claim, secret, attributes, options, "ReadWriteMany");
  }

  void staticVolume(String claim, String secret, String attributes, String options, String mode) {
    apply(
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %1$s-%2$s}
        spec:
          accessModes: [%6$s]
          capacity: {storage: 1Gi}
          mountOptions: [%5$s]
          claimRef: {namespace: %1$s, name: %2$s}
          csi:
            driver: csi.juicefs.com
            volumeHandle: %1$s/%2$s
            nodePublishSecretRef: {namespace: %1$s, name: %3$s}
            volumeAttributes: {%4$s}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %2$s}
        spec: {storageClassName: "", volumeName: %1$s-%2$s, accessModes: [%6$s], resources: {requests: {storage: 1Gi}}}
        """
            .formatted(name, claim, secret, attributes, options, mode));
  }

  /** Creates an idle pod with the claim at {@code /data}, and does not wait. */
  public void createPod(String pod, String node, String claim) {
    apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: %s}
        spec:
          nodeSelector: {kubernetes.io/hostname: %s}
          terminationGracePeriodSeconds: 1
          containers: [{name: app, image: "%s", volumeMounts: [{name: data, mountPath: /data}]}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]
        """
            .formatted(pod, node, Cluster.SHELL_IMAGE, claim));
  }

  public void runPod(String pod, String node, String claim) {
    createPod(pod, node, claim);
    await("pod/" + pod, "condition=Ready");
  }

  /** The size that {@code df} shows for a pod's {@code /data}. */
  long bytesShownBy(String pod) {
    return Long.parseLong(shell(pod, "echo $(($(stat -f -c '%b * %S' /data)))").output());
  }

  public Command shell(String pod, String script) {
    return kubectl("exec", pod, "--", "sh", "-ec", script);
  }

  /** Volumes go before the namespace, because deleting one needs the Secret. */
  @Override
  public void close() {
    String ours = "{.items[?(@.spec.claimRef.namespace=='%s')].metadata.name}".formatted(name);
    List<String> volumes =
        Stream.of(kubectl("get", "pv", "-o", "jsonpath=" + ours).output().split(" "))
            .filter(volume -> !volume.isEmpty())
            .toList();
    try {
      kubectl("delete", "jobs,deployments,statefulsets,pods,pvc", "--all", "--timeout=60s")
          .output();
      if (!volumes.isEmpty()) {
        kubectl("delete", "pv", volumes, "--ignore-not-found", "--timeout=60s").output();
      }
    } finally {
      kubectl("delete", "--ignore-not-found", "--wait=false", "-f", "-")
          .input("---\n" + String.join("\n---\n", applied))
          .run();
      kubectl("delete", "namespace", name, "--wait=false").output();
    }
  }
}
