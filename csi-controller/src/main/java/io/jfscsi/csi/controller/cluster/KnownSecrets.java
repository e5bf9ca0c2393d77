package io.jfscsi.csi.controller.cluster;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.Fields;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Remembers every Secret that a PV has used for as long as the Secret exists, so that a file system
 * is still maintained after its last volume has gone. Also holds on to the Secrets of volumes that
 * ask for {@code secretFinalizer}.
 */
public final class KnownSecrets {
  private static final String CONFIG_MAP = "jfs-csi-file-systems";
  private static final String FINALIZER = "juicefs.com/finalizer";
  // Neither a namespace nor a Secret can have this in its name.
  private static final String SEPARATOR = "_";

  private final KubernetesClient client;
  private final String namespace;
  private final PersistentVolumes volumes;
  private final boolean finalizers;
  private Map<SecretRef, Boolean> settled = Map.of();

  public KnownSecrets(
      KubernetesClient client, String namespace, PersistentVolumes volumes, boolean finalizers) {
    this.client = client;
    this.namespace = namespace;
    this.volumes = volumes;
    this.finalizers = finalizers;
  }

  private static boolean asksForFinalizer(Map<String, String> attributes) {
    try {
      return new Fields("the volume's parameter", attributes).flag("secretFinalizer");
    } catch (FsException refusedAtProvisioning) {
      return false;
    }
  }

  public List<SecretRef> all() {
    return referencesIn(configMap());
  }

  /** One thread calls this. Secrets whose use has not changed since the last pass are not read. */
  public void reconcile() {
    Map<SecretRef, Boolean> held = new HashMap<>();
    for (PersistentVolume volume : volumes.all()) {
      boolean holds =
          PersistentVolumes.hasDeletePolicy(volume)
              && asksForFinalizer(volume.getSpec().getCsi().getVolumeAttributes());
      SecretRef.of(volume).ifPresent(secret -> held.merge(secret, holds, Boolean::logicalOr));
    }
    if (held.equals(settled) && !held.isEmpty()) {
      return;
    }
    ConfigMap stored = configMap();
    Set<SecretRef> known = new HashSet<>(referencesIn(stored));
    if (known.addAll(held.keySet())) {
      store(stored, known);
    }
    if (finalizers) {
      for (SecretRef secret : known) {
        if (settled.isEmpty() || !Objects.equals(held.get(secret), settled.get(secret))) {
          secret.get(client).ifPresent(found -> hold(found, held.getOrDefault(secret, false)));
        }
      }
    }
    settled = held;
  }

  /** For a Secret that no longer exists. One that a PV still names is kept, as it may come back. */
  public void forget(SecretRef secret) {
    if (volumes.all().stream().noneMatch(pv -> SecretRef.of(pv).equals(Optional.of(secret)))) {
      ConfigMap stored = configMap();
      Set<SecretRef> known = new HashSet<>(referencesIn(stored));
      known.remove(secret);
      store(stored, known);
    }
  }

  private void hold(Secret secret, boolean wanted) {
    boolean changed =
        wanted
            ? !secret.isMarkedForDeletion() && secret.addFinalizer(FINALIZER)
            : secret.removeFinalizer(FINALIZER);
    if (changed) {
      client.resource(secret).update();
    }
  }

  private ConfigMap configMap() {
    return client.configMaps().inNamespace(namespace).withName(CONFIG_MAP).require();
  }

  private void store(ConfigMap configMap, Set<SecretRef> secrets) {
    Map<String, String> data = new HashMap<>();
    secrets.forEach(secret -> data.put(secret.namespace() + SEPARATOR + secret.name(), ""));
    configMap.setData(data);
    client.resource(configMap).update();
  }

  private static List<SecretRef> referencesIn(ConfigMap configMap) {
    return configMap.getData().keySet().stream()
        .map(key -> key.split(SEPARATOR, 2))
        .filter(parts -> parts.length == 2)
        .map(parts -> new SecretRef(parts[0], parts[1]))
        .toList();
  }
}
