package io.jfscsi.csi.controller.backend;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.maintenance.MetadataBackup;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.engine.Engine;
import io.jfscsi.core.meta.engine.Group;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.controller.cluster.KnownSecrets;
import io.jfscsi.csi.controller.cluster.SecretRef;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Empties the trash, deletes objects and backs up the metadata of file systems that nobody has
 * mounted. Mounted ones are left to their clients, whose options say what is to be done.
 */
public final class Housekeeping {
  private static final Logger LOG = LoggerFactory.getLogger(Housekeeping.class);
  // After an outage of the engine every session looks expired, until its client returns.
  private static final Duration SESSION_GRACE = Duration.ofMinutes(10);

  private final KubernetesClient client;
  private final KnownSecrets secrets;
  private final FileSystems fileSystems;
  private volatile Map<SecretRef, Boolean> failing = Map.of();

  public Housekeeping(
      KubernetesClient client,
      KnownSecrets secrets,
      FileSystems fileSystems,
      PrometheusRegistry registry) {
    this.client = client;
    this.secrets = secrets;
    this.fileSystems = fileSystems;
    GaugeWithCallback.builder()
        .name("juicefs_csi_housekeeping_failing")
        .help("1 if the controller's last visit to the file system of a Secret failed")
        .labelNames("secret")
        .callback(gauge ->
            failing.forEach((secret, failed) -> gauge.call(failed ? 1 : 0, secret.toString())))
        .register(registry);
  }

  /** Visits every file system. Replicas need no leader: each job is claimed in the file system. */
  public void run() {
    Map<SecretRef, Boolean> outcomes = new HashMap<>();
    for (SecretRef secret : secrets.all()) {
      try {
        Optional<Map<String, String>> values = secret.read(client);
        if (values.isEmpty()) {
          secrets.forget(secret);
        } else {
          visit(Credentials.parse(values.get()));
        }
        outcomes.put(secret, false);
      } catch (FsException | RuntimeException e) {
        // What lives on one node's disk is that node's to tidy.
        if (!(e instanceof FsException refusal && refusal.errno() == Errno.ENOTSUP)) {
          LOG.warn(
              "Could not maintain the file system of the Secret {}: {}", secret, e.getMessage());
          outcomes.put(secret, true);
        }
      }
    }
    failing = outcomes;
  }

  private void visit(Credentials credentials) throws FsException {
    try (Engine engine = fileSystems.connect(credentials)) {
      if (engine.isEmpty() || isMounted(engine)) {
        return;
      }
    }
    try (FileSystem fileSystem = fileSystems.open(credentials)) {
      Metadata meta = fileSystem.client().meta();
      meta.cleanup().staleSessions();
      meta.jobs().runDue();
      Volume volume = fileSystem.client();
      new MetadataBackup(volume.engine(), volume.store(), MetadataBackup.DEFAULT_INTERVAL, false)
          .runIfDue();
    }
  }

  private static boolean isMounted(Engine engine) throws FsException {
    long longGone = Instant.now().minus(SESSION_GRACE).getEpochSecond();
    return engine.members(new Group.Sessions()).values().stream()
        .anyMatch(expiry -> expiry > longGone);
  }
}
