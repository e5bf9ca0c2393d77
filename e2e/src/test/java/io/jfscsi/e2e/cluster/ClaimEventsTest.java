package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** {@code kubectl describe pvc} says why a claim is not bound. */
@ExtendWith(SharedCluster.class)
class ClaimEventsTest {
  private static final String PASSWORD = "planted-password";

  @Test
  void eachCauseHasItsOwnSentenceAndACorrectedSecretBindsTheClaim(Sandbox box) {
    box.storageClass(
        "  pathPattern: ${.pvc.annotations.directory}",
        "mountOptions: ['cache-size=${.pvc.annotations.cache}']",
        "");
    // Each claim gets the Secret of its own name.
    String secretOfClaim =
        box.kubectl("get", "storageclass", box.name(), "-o", "yaml")
            .output()
            .replace(
                "provisioner-secret-name: " + Sandbox.SECRET,
                "provisioner-secret-name: ${pvc.name}");
    box.kubectl("replace", "--force", "-f", "-").input(secretOfClaim).output();
    String redis = box.cluster().redisAddress();
    String closed = redis.replaceFirst("\\d+$", "1");

    claim(
        box,
        "password",
        Map.of("metaurl", box.metaUrl().replace("//", "//nobody:" + PASSWORD + "@")),
        Map.of());
    claim(box, "engine", Map.of("metaurl", closed), Map.of());
    claim(box, "store", Map.of("bucket", "http://" + closed + "/bucket"), Map.of());
    claim(box, "key", Map.of("secret-key", PASSWORD), Map.of());
    claim(box, "sqlite", Map.of("metaurl", "sqlite3://demo.db"), Map.of());
    claim(box, "option", Map.of(), Map.of("cache", "plenty"));
    claim(box, "escape", Map.of(), Map.of("directory", "a/../../b"));
    claim(box, "root", Map.of(), Map.of("directory", "/"));
    box.claim("secret");

    MountedClaim.awaitEvent(box, "password", redis, "correct the credentials in the Secret");
    MountedClaim.awaitEvent(box, "engine", closed, "check that address");
    MountedClaim.awaitEvent(box, "store", closed, "check that address");
    MountedClaim.awaitEvent(box, "key", "correct the credentials in the Secret");
    MountedClaim.awaitEvent(box, "sqlite", "SQLite lives on one machine's disk", "use Redis");
    MountedClaim.awaitEvent(box, "option", "cache-size", "plenty");
    MountedClaim.awaitEvent(box, "escape", "must not contain '..'");
    MountedClaim.awaitEvent(box, "root", "gives an empty name");
    MountedClaim.awaitEvent(box, "secret", "secrets \"secret\" not found");
    assertThat(box.kubectl("get", "pvc", "-o", "jsonpath={.items[*].spec.volumeName}").output())
        .isEmpty();
    assertThat(box.kubectl("get", "events", "-o", "yaml").output()).doesNotContain(PASSWORD);
    assertThat(
            box.cluster()
                .kubectl(
                    "-n",
                    Driver.NAMESPACE,
                    "logs",
                    "-l",
                    "app.kubernetes.io/component=controller",
                    "--all-containers",
                    "--tail=-1")
                .output())
        .contains("CreateVolume failed")
        .doesNotContain(PASSWORD);

    // The provisioner gives up on a call of unknown outcome only once it has an answer.
    for (String claim : List.of("password", "engine", "store")) {
      secret(box, claim, Map.of());
    }
    box.await("pvc/password", "jsonpath={.status.phase}=Bound");
  }

  private static void claim(
      Sandbox box, String name, Map<String, String> keys, Map<String, String> annotations) {
    secret(box, name, keys);
    box.apply(
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %s, annotations: {directory: '%s', cache: '%s'}}
        spec: {storageClassName: %s, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
        """
            .formatted(
                name,
                annotations.getOrDefault("directory", name),
                annotations.getOrDefault("cache", "10"),
                box.name()));
  }

  private static void secret(Sandbox box, String name, Map<String, String> changes) {
    var keys =
        new HashMap<>(
            Map.of(
                "name",
                box.name(),
                "metaurl",
                box.metaUrl(),
                "storage",
                "minio",
                "bucket",
                box.bucketUrl(),
                "access-key",
                Cluster.MINIO_KEY,
                "secret-key",
                Cluster.MINIO_KEY));
    keys.putAll(changes);
    box.apply(
        "apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: %s"
            .formatted(name, new Gson().toJson(keys)));
  }
}
