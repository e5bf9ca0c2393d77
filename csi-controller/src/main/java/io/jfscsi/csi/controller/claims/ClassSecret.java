package io.jfscsi.csi.controller.claims;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.controller.cluster.SecretRef;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A Secret that a StorageClass names, before any PV does. */
public enum ClassSecret {
  PROVISIONER("provisioner"),
  PUBLISH("node-publish");

  private static final Pattern TEMPLATE =
      Pattern.compile("\\$\\{(?:pvc\\.annotations\\['([^']*)']|([\\w.]+))}");

  private final String prefix;

  ClassSecret(String use) {
    prefix = ClassSettings.RESERVED + use + "-secret-";
  }

  /** The one with which the class's volumes are made. */
  public static ClassSecret forProvisioning(StorageClass storageClass) {
    return PROVISIONER.isNamedIn(storageClass) ? PROVISIONER : PUBLISH;
  }

  public boolean isNamedIn(StorageClass storageClass) {
    return storageClass.getParameters().containsKey(prefix + "name");
  }

  public SecretRef of(StorageClass storageClass, PersistentVolumeClaim claim, String handle)
      throws FsException {
    return new SecretRef(
        expand(storageClass, prefix + "namespace", claim, handle),
        expand(storageClass, prefix + "name", claim, handle));
  }

  /** Fills in the provisioner's own templates, as it will. */
  private static String expand(
      StorageClass storageClass, String key, PersistentVolumeClaim claim, String handle)
      throws FsException {
    ObjectMeta metadata = claim.getMetadata();
    var names =
        Map.of(
            "pv.name",
            handle,
            "pvc.name",
            metadata.getName(),
            "pvc.namespace",
            metadata.getNamespace());
    String value =
        TEMPLATE
            .matcher(storageClass.getParameters().getOrDefault(key, ""))
            .replaceAll(found ->
                Matcher.quoteReplacement(
                    found.group(1) == null
                        ? names.getOrDefault(found.group(2), "")
                        : metadata.getAnnotations().getOrDefault(found.group(1), "")));
    if (!value.matches("[a-z0-9][a-z0-9.-]*")) {
      throw new FsException(
          Errno.EINVAL, "the StorageClass's parameter '" + key + "' gives no valid name");
    }
    return value;
  }
}
