package io.jfscsi.csi.controller.cluster;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.jfscsi.core.FsException;
import io.jfscsi.core.options.OptionList;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.common.settings.Fields;
import io.jfscsi.csi.common.settings.MountOptions;
import io.jfscsi.csi.common.settings.VolumePath;
import io.jfscsi.csi.common.settings.VolumeSettings;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The driver's PVs, kept current by one watch. */
public final class PersistentVolumes implements AutoCloseable {
  private final SharedIndexInformer<PersistentVolume> informer;
  private final String driverName;

  /** Returns once the first listing is in. */
  public PersistentVolumes(KubernetesClient client, String driverName) {
    this.driverName = driverName;
    this.informer = client.persistentVolumes().inform();
  }

  private boolean isOurs(PersistentVolume volume) {
    var csi = volume.getSpec().getCsi();
    return csi != null && driverName.equals(csi.getDriver());
  }

  public List<PersistentVolume> all() {
    return informer.getStore().list().stream().filter(this::isOurs).toList();
  }

  public Optional<PersistentVolume> byHandle(String handle) {
    return all().stream().filter(volume -> handleOf(volume).equals(handle)).findFirst();
  }

  public static String handleOf(PersistentVolume volume) {
    return volume.getSpec().getCsi().getVolumeHandle();
  }

  /** What the provisioner calls the volume that it has made for a claim. */
  public static String handleFor(PersistentVolumeClaim claim) {
    return "pvc-" + claim.getMetadata().getUid();
  }

  /** Reads only subdir and subPath, so that a mistake elsewhere cannot hide the directory's use. */
  public static VolumePath directoryOf(PersistentVolume volume) throws FsException {
    List<String> ofAttribute = attribute(volume, VolumeSettings.MOUNT_OPTIONS).stream().toList();
    MountOptions options =
        subdirIn(ofAttribute).overriddenBy(subdirIn(volume.getSpec().getMountOptions()));
    return VolumePath.parse(options.value("subdir").orElse("")).resolve(subPathOf(volume));
  }

  public static VolumePath subPathOf(PersistentVolume volume) throws FsException {
    return VolumePath.parse(attribute(volume, VolumeSettings.SUB_PATH).orElse(""));
  }

  private static Optional<String> attribute(PersistentVolume volume, String key) {
    return new Fields("the PV's attribute", volume.getSpec().getCsi().getVolumeAttributes())
        .text(key);
  }

  private static MountOptions subdirIn(List<String> options) throws FsException {
    return MountOptions.parse(
        OptionList.of(options).items().stream()
            .filter(item -> item.split("=", 2)[0].equalsIgnoreCase("subdir"))
            .toList());
  }

  public static boolean isProvisioned(PersistentVolume volume) {
    return volume.getMetadata().getAnnotations().containsKey("pv.kubernetes.io/provisioned-by");
  }

  public static boolean hasDeletePolicy(PersistentVolume volume) {
    return "Delete".equals(volume.getSpec().getPersistentVolumeReclaimPolicy());
  }

  /** Whether its claim is gone and its data is due to follow. */
  public static boolean awaitsDeletion(PersistentVolume volume) {
    return isProvisioned(volume)
        && hasDeletePolicy(volume)
        && volume.getStatus() != null
        && "Released".equals(volume.getStatus().getPhase());
  }

  /** Tells the listener of every PV that exists, comes, changes or goes. It must not block. */
  public void onChange(Consumer<PersistentVolume> listener) {
    informer.addEventHandler(
        Changes.any(volume -> {
          if (isOurs(volume)) {
            listener.accept(volume);
          }
        }));
  }

  public boolean isWatching() {
    return Kube.isWatching(informer);
  }

  @Override
  public void close() {
    informer.close();
  }
}
