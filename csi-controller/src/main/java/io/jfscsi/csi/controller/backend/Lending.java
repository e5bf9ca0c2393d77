package io.jfscsi.csi.controller.backend;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.Confinement;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.controller.cluster.SecretRef;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Decides what of the controller's own a Secret may use. A Secret names the servers, and may be a
 * tenant's, so by default it gets nothing that proves an identity.
 *
 * @param own the controller's environment
 * @param trusted whether an administrator has vouched for a Secret
 */
public record Lending(Map<String, String> own, Predicate<Credentials> trusted) {
  private static final Pattern FOR_EVERYONE =
      Pattern.compile(
          "(?i:(HTTPS?|NO)_PROXY)|SSL_CERT_(FILE|DIR)|AWS_(CA_BUNDLE|REGION|DEFAULT_REGION)|MINIO_REGION|JFS_(S3_VHOST_STYLE|NO_CHECK_OBJECT_STORAGE)");
  private static final String REMEDY =
      "put the credentials in the Secret, or have an administrator list it in the chart's controller.trustedSecrets";

  /** A CSI call carries a Secret's content and not its name, so the content is compared. */
  public static Lending to(List<SecretRef> secrets, KubernetesClient client) {
    return new Lending(
        System.getenv(),
        credentials -> secrets.stream().anyMatch(secret -> holds(secret, credentials, client)));
  }

  private static boolean holds(SecretRef secret, Credentials credentials, KubernetesClient client) {
    try {
      return secret.credentials(client).equals(credentials);
    } catch (FsException absentOrIncomplete) {
      return false;
    }
  }

  Map<String, String> environmentFor(Credentials credentials) {
    boolean everything = trusted.test(credentials);
    var environment = new HashMap<>(own);
    environment.keySet().removeIf(name -> !everything && !FOR_EVERYONE.matcher(name).matches());
    environment.putAll(credentials.environment());
    return everything ? environment : Confinement.of(environment, REMEDY);
  }
}
