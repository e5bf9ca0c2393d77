package io.jfscsi.csi.controller;

import static io.jfscsi.core.testing.Samples.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.testing.Certificates;
import io.jfscsi.core.testing.MinioServer;
import io.jfscsi.core.testing.RedisServer;
import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.controller.backend.FileSystem;
import io.jfscsi.csi.controller.backend.FileSystems;
import io.jfscsi.csi.controller.backend.Lending;
import io.jfscsi.csi.controller.cluster.SecretRef;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each Secret here would work with what the controller has, and must not until it is trusted. */
class LendingTest {
  private static final String PASSWORD = "the-controllers-own";
  private static final String REMEDY = "controller.trustedSecrets";

  @TempDir Path folder;
  private final Tenant tenant = new Tenant();
  private final Map<String, String> secret = tenant.secret;

  private void open(Map<String, String> own, boolean trusted) throws FsException {
    new FileSystems(new Lending(own, _ -> trusted)).openOrFormat(Credentials.parse(secret)).close();
  }

  private void assertNeedsTrust(Map<String, String> own, Errno errno, String refusal)
      throws FsException {
    assertFails(errno, refusal, () -> open(own, false));
    open(own, true);
  }

  private String passwordFile() throws IOException {
    return Files.writeString(folder.resolve("password"), PASSWORD).toString();
  }

  private void dropKeys() {
    secret.keySet().removeAll(Set.of("access-key", "secret-key"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"META_PASSWORD", "REDIS_PASSWORD", "META_PASSWORD_FILE"})
  void itsPasswordIsNotSentToTheSecretsServer(String variable) throws Exception {
    try (var redis = RedisServer.start("requirepass " + PASSWORD)) {
      secret.put("metaurl", redis.newUrl());

      assertNeedsTrust(
          Map.of(variable, variable.endsWith("FILE") ? passwordFile() : PASSWORD),
          Errno.EACCES,
          "credentials");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "ACCESS_KEY, SECRET_KEY",
    "MINIO_ACCESS_KEY, MINIO_SECRET_KEY",
    "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY"
  })
  void itsKeysAreNotUsedOnTheSecretsBucket(String access, String key) throws FsException {
    dropKeys();

    assertNeedsTrust(
        Map.of(access, MinioServer.ACCESS_KEY, key, MinioServer.SECRET_KEY), Errno.EPERM, REMEDY);
  }

  /** These properties are the first link of the AWS credential chain, so no other is asked. */
  @Test
  void itsCloudRoleIsNotUsedEvenIfTheSecretSaysSo() throws FsException {
    dropKeys();
    secret.put("envs", "{JFS_CONFINED: ''}");
    System.setProperty("aws.accessKeyId", MinioServer.ACCESS_KEY);
    System.setProperty("aws.secretAccessKey", MinioServer.SECRET_KEY);
    try {
      assertFails(Errno.EPERM, REMEDY, () -> open(Map.of(), false));
      secret.remove("envs");
      open(Map.of(), true);
    } finally {
      System.clearProperty("aws.accessKeyId");
      System.clearProperty("aws.secretAccessKey");
    }
  }

  @Test
  void itsAuthoritiesServeEveryoneAndItsClientCertificateDoesNot() throws Exception {
    Certificates tls = Certificates.createIn(folder);
    int port = ServerProcess.freePort();
    Map<String, String> own = Map.of("SSL_CERT_FILE", tls.authority().toString());
    try (var _ = RedisServer.withTls(port, tls, false)) {
      secret.put("metaurl", "rediss://127.0.0.1:" + port + "/1");
      open(own, false);

      secret.merge(
          "metaurl",
          "?tls-cert-file=" + tls.certificate() + "&tls-key-file=" + tls.key(),
          String::concat);
      assertNeedsTrust(own, Errno.EPERM, "client certificate");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "metaurl, unix://DIR/redis.sock, socket",
    "metaurl, postgres:///jfs?host=DIR, socket",
    "metaurl, mysql://jfs@unix(DIR/mysql.sock)/jfs, socket",
    "metaurl, postgres://127.0.0.1:PORT/jfs?sslkey=DIR/key, client certificate",
    "bucket, https://127.0.0.1:PORT/jfs?ssl-cert=DIR/crt&ssl-key=DIR/key, client certificate",
    "envs, {META_PASSWORD_FILE: DIR/password}, META_PASSWORD_FILE"
  })
  void aSecretCannotNameItsSocketsOrKeyFiles(String key, String value, String what) {
    secret.put(
        key,
        value.replace("DIR", folder.toString()).replace("PORT", "" + ServerProcess.freePort()));

    assertFails(Errno.EPERM, what + " is not allowed", () -> open(Map.of(), false));
  }

  @Test
  void aStoredSettingCannotTurnTheOpenStoreToItsDisk() throws FsException {
    var fileSystems = new FileSystems(new Lending(Map.of(), _ -> false));
    try (FileSystem fileSystem = fileSystems.openOrFormat(Credentials.parse(secret))) {
      assertFails(
          Errno.EPERM,
          "'file'",
          () -> fileSystem.client().store().follow(MinioServer.setting("file", folder.toString())));
    }
  }

  @Test
  void aCallIsTrustedOnlyWithTheExactContentOfAListedSecret() throws Exception {
    try (var redis = RedisServer.start("requirepass " + PASSWORD)) {
      secret.put("metaurl", redis.newUrl());
      secret.put("envs", "{META_PASSWORD_FILE: " + passwordFile() + "}");
      secret.put("nonce", "unguessable");
      assertThat(tenant.outcomeOf(tenant.request("before"))).contains("PERMISSION_DENIED", REMEDY);

      SecretRef listed = tenant.controller.options.trustedSecrets.getFirst();
      var stored =
          tenant.admin.resource(
              new SecretBuilder()
                  .withNewMetadata()
                  .withNamespace(listed.namespace())
                  .withName(listed.name())
                  .endMetadata()
                  .withStringData(secret)
                  .build());
      stored.create();
      assertThat(tenant.outcomeOf(tenant.request("listed"))).isEqualTo("OK");

      secret.put("nonce", "guessed");
      assertThat(tenant.outcomeOf(tenant.request("copied"))).contains(REMEDY);
      stored.delete();
    }
  }
}
