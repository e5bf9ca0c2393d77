package io.jfscsi.csi.controller.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.Credentials;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Where a file system's Secret is. */
public record SecretRef(String namespace, String name) {
  /** The inverse of {@link #toString}. */
  public static SecretRef parse(String text) {
    String[] parts = text.strip().split("/", -1);
    if (parts.length != 2 || parts[0].isEmpty() || parts[1].isEmpty()) {
      throw new IllegalArgumentException("a Secret is named as NAMESPACE/NAME");
    }
    return new SecretRef(parts[0], parts[1]);
  }

  /** The Secret with which a volume is mounted. */
  public static Optional<SecretRef> of(PersistentVolume volume) {
    SecretReference reference = volume.getSpec().getCsi().getNodePublishSecretRef();
    return Optional.ofNullable(reference)
        .map(present -> new SecretRef(present.getNamespace(), present.getName()));
  }

  Optional<Secret> get(KubernetesClient client) {
    return Optional.ofNullable(client.secrets().inNamespace(namespace).withName(name).get());
  }

  /** Its values, or nothing if it does not exist. */
  public Optional<Map<String, String>> read(KubernetesClient client) {
    return get(client).map(SecretRef::decode);
  }

  public Credentials credentials(KubernetesClient client) throws FsException {
    return Credentials.parse(
        read(client)
            .orElseThrow(() ->
                new FsException(
                    Errno.EINVAL, "the Secret " + this + " does not exist; create it")));
  }

  private static Map<String, String> decode(Secret secret) {
    Map<String, String> values = new HashMap<>(secret.getData());
    values.replaceAll((_, value) -> new String(Base64.getDecoder().decode(value), UTF_8));
    return values;
  }

  @Override
  public String toString() {
    return namespace + "/" + name;
  }
}
