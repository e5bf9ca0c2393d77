package io.jfscsi.csi.controller.service;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.controller.backend.FileSystem;
import io.jfscsi.csi.controller.backend.FileSystems;
import io.jfscsi.csi.controller.backend.Locator;
import io.jfscsi.csi.controller.claims.ClassSecret;
import io.jfscsi.csi.controller.cluster.Changes;
import io.jfscsi.csi.controller.cluster.Loop;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import io.jfscsi.csi.controller.cluster.SecretRef;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a claim from vanishing between the first step of its volume and its binding. A provisioner
 * remembers a deleted claim only while it lives, so its successor would never clean up.
 */
public final class HeldClaims implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HeldClaims.class);
  // A finalizer, and a label by which only these claims are watched.
  private static final String MARK = "csi.juicefs.com/provisioning";
  private static final Duration CHECK = Duration.ofSeconds(5);
  private static final Duration LONGEST_OUTAGE = Duration.ofHours(1);

  private final KubernetesClient client;
  private final String driverName;
  private final FileSystems fileSystems;
  private final Locator locator;
  private final Duration patience;
  private final SharedIndexInformer<PersistentVolumeClaim> claims;
  private final Loop releasing;
  private final Loop cleaning;

  /**
   * The provisioner gets {@code patience} to see to a deleted claim, as it may be at work on it.
   */
  public HeldClaims(
      KubernetesClient client,
      String driverName,
      FileSystems fileSystems,
      Locator locator,
      Duration patience) {
    this.client = client;
    this.driverName = driverName;
    this.fileSystems = fileSystems;
    this.locator = locator;
    this.patience = patience;
    claims = client.persistentVolumeClaims().inAnyNamespace().withLabel(MARK, driverName).inform();
    // Apart, so that one file system's outage holds up no claim that has its volume.
    releasing = new Loop("release claims", CHECK, () -> releaseIf(this::hasReachedItsVolume));
    cleaning =
        new Loop(
            "clean up after claims",
            CHECK,
            () -> releaseIf(claim -> isAbandoned(claim) && cleanUpAfter(claim)));
    claims.addEventHandler(Changes.any(_ -> releasing.wake()));
  }

  /** Fails if the claim has changed since it was read, as by its deletion. */
  void hold(PersistentVolumeClaim claim, String handle) {
    // The claim's author can write its labels, so the handle must follow from its UID.
    if (handle.equals(PersistentVolumes.handleFor(claim)) && !claim.hasFinalizer(MARK)) {
      client
          .resource(
              claim
                  .edit()
                  .editMetadata()
                  .addToFinalizers(MARK)
                  .addToLabels(MARK, driverName)
                  .endMetadata()
                  .build())
          .update();
    }
  }

  void release(PersistentVolumeClaim claim) {
    PersistentVolumeClaim free =
        claim
            .edit()
            .editMetadata()
            .removeFromFinalizers(MARK)
            .removeFromLabels(MARK)
            .endMetadata()
            .build();
    if (!free.equals(claim)) {
      client.resource(free).update();
    }
  }

  /** Removes what was made under a handle that has no PV. */
  void discard(FileSystem fileSystem, String handle) throws FsException {
    fileSystem.volumes().deletion().discard(handle, path -> locator.usersOf(fileSystem, path));
  }

  private void releaseIf(Predicate<PersistentVolumeClaim> settled) {
    for (PersistentVolumeClaim claim : claims.getStore().list()) {
      try {
        if (settled.test(claim)) {
          release(claim);
        }
      } catch (KubernetesClientException e) {
        if (!Loop.isLostRace(e) && e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
          LOG.warn(
              "Could not release the claim {}: {}", claim.getMetadata().getName(), e.getMessage());
        }
      }
    }
  }

  private boolean hasReachedItsVolume(PersistentVolumeClaim claim) {
    return hasVolume(claim) && (isBound(claim) || claim.isMarkedForDeletion());
  }

  /** Deleted, or bound to some other PV. */
  private boolean isAbandoned(PersistentVolumeClaim claim) {
    return !hasVolume(claim) && (isBound(claim) || wasDeletedBefore(claim, patience));
  }

  private boolean hasVolume(PersistentVolumeClaim claim) {
    String handle = PersistentVolumes.handleFor(claim);
    return handle.equals(claim.getSpec().getVolumeName())
        || locator.persistentVolume(handle).isPresent();
  }

  private static boolean isBound(PersistentVolumeClaim claim) {
    return "Bound".equals(claim.getStatus().getPhase());
  }

  /** False if it is worth trying again. */
  private boolean cleanUpAfter(PersistentVolumeClaim claim) {
    String handle = PersistentVolumes.handleFor(claim);
    try (FileSystem fileSystem = fileSystems.open(secretOf(claim, handle).credentials(client))) {
      discard(fileSystem, handle);
      return true;
    } catch (FsException e) {
      LOG.warn("Could not remove the unfinished volume {}: {}", handle, e.getMessage());
      return e.errno() == Errno.EINVAL || isBound(claim) || wasDeletedBefore(claim, LONGEST_OUTAGE);
    }
  }

  private SecretRef secretOf(PersistentVolumeClaim claim, String handle) throws FsException {
    String name = Objects.toString(claim.getSpec().getStorageClassName(), "");
    StorageClass storageClass =
        name.isEmpty() ? null : client.storage().v1().storageClasses().withName(name).get();
    if (storageClass == null || !driverName.equals(storageClass.getProvisioner())) {
      throw new FsException(Errno.EINVAL, "its StorageClass is gone");
    }
    return ClassSecret.forProvisioning(storageClass).of(storageClass, claim, handle);
  }

  private static boolean wasDeletedBefore(PersistentVolumeClaim claim, Duration ago) {
    return claim.isMarkedForDeletion()
        && Instant.parse(claim.getMetadata().getDeletionTimestamp())
            .plus(ago)
            .isBefore(Instant.now());
  }

  public boolean isWatching() {
    return Kube.isWatching(claims);
  }

  @Override
  public void close() {
    releasing.close();
    cleaning.close();
    claims.close();
  }
}
