package io.jfscsi.csi.controller;

import static io.jfscsi.csi.controller.Tenant.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.csi.v1.CapacityRange;
import io.jfscsi.csi.v1.ControllerExpandVolumeRequest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProvisioningTest {
  private final Tenant tenant = new Tenant();

  @Test
  void theFirstVolumeFormatsAndGetsAnOpenDirectoryWithItsExactQuota() {
    var request = tenant.request("a");
    request.getCapacityRangeBuilder().setRequiredBytes(5_000_000);

    Map<String, String> attributes = tenant.create(request);

    assertThat(attributes)
        .containsEntry("subPath", tenant.handle("a"))
        .containsEntry("capacity", "5000000");
    assertThat(tenant.files.quota(tenant.handle("a"))).isEqualTo(5_000_000);
    assertThat(tenant.files.node(tenant.handle("a")).attr().mode()).isEqualTo(0777);
    assertThat(tenant.create(request)).isEqualTo(attributes);
    assertThat(tenant.outcomeOf(tenant.request("a"))).startsWith("ALREADY_EXISTS");
  }

  @Test
  void manyFirstVolumesAtOnceShareOneFileSystem() throws Exception {
    List<Callable<String>> calls =
        IntStream.range(0, 16)
            .<Callable<String>>mapToObj(i -> () -> tenant.outcomeOf(tenant.request("v" + i)))
            .toList();
    try (var pool = Executors.newVirtualThreadPerTaskExecutor()) {
      for (Future<String> outcome : pool.invokeAll(calls)) {
        assertThat(outcome.get()).isEqualTo("OK");
      }
    }
    assertThat(tenant.files.tree()).hasSize(16);
  }

  @Test
  void templatesAreFilledInPathsParametersAndOptions() {
    tenant.apply(
        "{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {topology.kubernetes.io/zone: east}}}"
            .formatted(tenant.name));
    tenant.claim(
        "web",
        "labels: {app: shop}, annotations: {memory: 2Gi, volume.kubernetes.io/selected-node: %s}"
            .formatted(tenant.name));

    Map<String, String> attributes =
        tenant.create(
            tenant
                .requestForClaim("web", "cache-size=1, --subdir = teams/${ .pvc.labels.app }")
                .putParameters(
                    "pathPattern", " /${.node.labels.topology.kubernetes.io/zone}//${.PVC.name}/\n")
                .putParameters("juicefs/mount-memory-limit", "${.pvc.annotations.memory}"));

    assertThat(attributes)
        .containsEntry("subPath", "east/web")
        .containsEntry("mountOptions", "subdir=teams/shop")
        .containsEntry("juicefs/mount-memory-limit", "2Gi");
    assertThat(tenant.files.tree()).containsExactly("teams/shop/east/web/");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
              pathPattern | a/${.pvc.annotations.up} | must not contain '..'
              pathPattern | a/${.pvc.labels.missing} | gives an empty name
              pathPattern | ${.pvc.nmae} | is not a template
              pathPattern | / | root or is reserved
              pathPattern | .snapshots/x | root or is reserved
              mountOptions | subdir=a/${.pvc.labels.missing} | gives an empty name
              mountOptions | cache-size=${.pvc.annotations.more} | must not contain separators
              mountOptions | writeback,cache-dir=memory | outlives the client
              mountOptions | cache-szie=1 | cache-szie
          mountOptions | cache-size=plenty | plenty
          juicefs/mount-delete-delay | soon | 'juicefs/mount-delete-delay' must be a duration
              secretFinalizer | maybe | 'secretFinalizer' must be true or false
          """)
  void aBadParameterIsNamedAndNothingIsCreated(String key, String value, String cause) {
    tenant.claim("a", "annotations: {up: ../other, more: '1,cache-dir=/etc'}");

    assertThat(tenant.outcomeOf(tenant.requestForClaim("a").putParameters(key, value)))
        .startsWith("INVALID_ARGUMENT")
        .contains(cause);
    try (var redis = RedisServer.shared().connect(tenant.url)) {
      assertThat(redis.dbSize()).isZero();
    }
  }

  @Test
  void shellSyntaxInAClaimIsJustAName() {
    tenant.claim("a", "annotations: {dir: 'x; $(id) \"é\"'}");
    tenant.create(
        tenant.requestForClaim("a").putParameters("pathPattern", "${.pvc.annotations.dir}"));
    assertThat(tenant.files.tree()).containsExactly("x; $(id) \"é\"/");
  }

  @Test
  void keysWithoutEffectAreReportedOnTheClaim() {
    tenant.claim("a", "annotations: {juicefs/host-path: /etc}");

    Map<String, String> attributes =
        tenant.create(
            tenant
                .requestForClaim("a")
                .putParameters("pathpattern", "x")
                .putParameters("juicefs/mount-image", "other"));

    assertThat(attributes).doesNotContainKey("juicefs/host-path");
    assertThat(String.join("\n", tenant.controller.events(tenant.name)))
        .contains(
            "'pathpattern' is unknown",
            "'juicefs/mount-image' has no effect",
            "'juicefs/host-path' has no effect");
  }

  @Test
  void eachFaultOfTheSecretHasItsOwnSentenceAndNoPassword() {
    String closed = "127.0.0.1:" + ServerProcess.freePort();
    try (RedisServer guarded = RedisServer.start("requirepass right-password")) {
      assertThat(
              withSecret("metaurl", "redis://:wr@ng-password@127.0.0.1:" + guarded.port() + "/1"))
          .startsWith("UNAUTHENTICATED")
          .contains("correct the credentials")
          .doesNotContain("ng-password");
    }
    assertThat(withSecret("metaurl", "redis://:wr@ng-password@" + closed + "/x"))
        .startsWith("INVALID_ARGUMENT")
        .doesNotContain("ng-password");
    assertThat(withSecret("metaurl", closed)).startsWith("UNAVAILABLE").contains(closed);
    assertThat(withSecret("bucket", "http://" + closed + "/bucket"))
        .startsWith("UNAVAILABLE")
        .contains(closed);
    assertThat(withSecret("secret-key", "wrong-secret-key"))
        .startsWith("UNAUTHENTICATED")
        .doesNotContain("wrong-secret-key");
    assertThat(withSecret("bucket", ""))
        .startsWith("INVALID_ARGUMENT")
        .contains("is not formatted");
    assertThat(withSecret("format-options", "blok-size=1"))
        .startsWith("INVALID_ARGUMENT")
        .contains("blok-size");
    assertThat(withSecret("metaurl", "sqlite3://demo.db"))
        .startsWith("INVALID_ARGUMENT")
        .contains("SQLite lives on one machine");
    assertThat(withSecret("storage", "file"))
        .startsWith("INVALID_ARGUMENT")
        .contains("lives on one machine");
    assertThat(tenant.outcomeOf(tenant.request("a").clearSecrets())).contains("no Secret came");
    assertThat(tenant.outcomeOf(tenant.request("a"))).isEqualTo("OK");
    tenant.files.write("file");
    assertThat(withSecret("bucket", tenant.secret.get("bucket") + "-missing"))
        .startsWith("INVALID_ARGUMENT")
        .contains("NoSuchBucket", "check the Secret's");
  }

  private String withSecret(String key, String value) {
    return tenant.outcomeOf(tenant.request("a").putSecrets(key, value));
  }

  @Test
  void aClassWithOnlyAPublishSecretProvisionsAndDeletes() {
    tenant.apply(
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %s}
        provisioner: csi.juicefs.com
        parameters:
          csi.storage.k8s.io/node-publish-secret-name: jfs
          csi.storage.k8s.io/node-publish-secret-namespace: ${pvc.namespace}
        """
            .formatted(tenant.name));
    tenant.claim("a", "");

    Map<String, String> attributes = tenant.create(tenant.requestForClaim("a").clearSecrets());
    assertThat(tenant.files.tree()).containsExactly(tenant.handle("a") + "/");

    tenant.persistentVolume("a", true, "jfs", attributes);
    tenant.secret.clear();
    tenant.delete("a");
    assertThat(tenant.files.tree()).isEmpty();
  }

  @Test
  void aSecretAsPeopleSaveItWorks() {
    tenant.secret.put("metaurl", tenant.url.replace("redis://", ""));
    tenant.secret.put("accesskey", tenant.secret.remove("access-key"));
    tenant.secret.replaceAll((_, value) -> " " + value + "\r\n");
    tenant.createAt("a", "a");
    assertThat(tenant.files.tree()).containsExactly("a/");
  }

  @Test
  void aRepeatAfterTheClaimHasGoneStillReturnsTheVolumeForDeletion() {
    PersistentVolumeClaim claim = tenant.claim("a", "");
    var request = tenant.requestForClaim("a").putParameters("pathPattern", "${.pvc.name}");
    Map<String, String> attributes = tenant.create(request);
    tenant.admin.resource(claim).delete();

    assertThat(tenant.create(request)).isEqualTo(attributes);
    assertThat(tenant.outcomeOf(tenant.requestForClaim("never"))).startsWith("FAILED_PRECONDITION");
    assertThat(tenant.files.tree()).containsExactly("a/");
  }

  @Test
  void expansionRaisesTheQuotaAndNeverLowersIt() {
    tenant.createAt("a", "a");
    assertThat(expand("a", 3 * GIB + 1)).isEqualTo("OK");
    assertThat(expand("a", 2 * GIB)).isEqualTo("OK");
    assertThat(tenant.files.quota("a")).isEqualTo(3 * GIB + 1);
    assertThat(expand("missing", GIB)).startsWith("NOT_FOUND");
  }

  @Test
  void aVolumeOfJuiceFsIsExpandedAtThePathInItsPv() {
    tenant.createAt("first", "first");
    tenant.files.write("top/old/file");
    tenant.persistentVolume("old", true, "jfs", Map.of("subPath", "old"), "subdir=/top");
    assertThat(expand("old", 2 * GIB)).isEqualTo("OK");
    assertThat(tenant.files.quota("top/old")).isEqualTo(2 * GIB);
  }

  private String expand(String volume, long bytes) {
    var request =
        ControllerExpandVolumeRequest.newBuilder()
            .setVolumeId(tenant.handle(volume))
            .putAllSecrets(tenant.secret)
            .setCapacityRange(CapacityRange.newBuilder().setRequiredBytes(bytes));
    return Tenant.outcomeOf(() ->
        assertThat(tenant.controller.csi.controllerExpandVolume(request.build()).getCapacityBytes())
            .isEqualTo(bytes));
  }
}
