package io.jfscsi.csi.node.pod;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.Placement;

/**
 * What a volume's launch takes from the API server. It is kept, so that an idle plugin asks
 * nothing.
 */
public record Surroundings(String nodeUid, Placement placement) {
  public static Surroundings fetch(KubernetesClient api, String nodeName, String volumeName)
      throws FsException {
    io.fabric8.kubernetes.api.model.Node node = api.nodes().withName(nodeName).get();
    if (node == null) {
      throw new FsException(Errno.EIO, "the cluster has no node " + nodeName);
    }
    PersistentVolume volume = api.persistentVolumes().withName(volumeName).get();
    ObjectReference owner = volume == null ? null : volume.getSpec().getClaimRef();
    PersistentVolumeClaim claim =
        owner == null
            ? null
            : api.persistentVolumeClaims()
                .inNamespace(owner.getNamespace())
                .withName(owner.getName())
                .get();
    return new Surroundings(
        node.getMetadata().getUid(), Placement.of(claim, node.getMetadata().getLabels()));
  }
}
