package io.jfscsi.csi.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.jfscsi.csi.common.client.ClientContainer;
import io.jfscsi.csi.common.kube.Events;
import io.jfscsi.csi.common.rpc.CsiServer;
import io.jfscsi.csi.common.rpc.StatusServer;
import io.jfscsi.csi.common.settings.ConfigFile;
import io.jfscsi.csi.controller.backend.FileSystems;
import io.jfscsi.csi.controller.backend.Housekeeping;
import io.jfscsi.csi.controller.backend.Lending;
import io.jfscsi.csi.controller.backend.Locator;
import io.jfscsi.csi.controller.cluster.KnownSecrets;
import io.jfscsi.csi.controller.cluster.Loop;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import io.jfscsi.csi.controller.service.ControllerService;
import io.jfscsi.csi.controller.service.HeldClaims;
import io.jfscsi.csi.controller.sidecar.SidecarMode;
import io.jfscsi.csi.controller.sidecar.SidecarSite;
import io.jfscsi.csi.controller.sidecar.Sidecars;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * One replica. It needs no leader of its own: the CSI sidecars elect theirs, and all else that it
 * does is safe for every replica to do at once.
 */
final class Controller implements AutoCloseable {
  private final Deque<Runnable> closers = new ArrayDeque<>();
  private final CsiServer server;

  Controller(KubernetesClient client, ControllerOptions options)
      throws IOException, GeneralSecurityException {
    var registry = new PrometheusRegistry();
    var events = new Events(client, "jfs-csi-controller");
    var config = new ConfigFile(options.config);
    var fileSystems = new FileSystems(Lending.to(options.trustedSecrets, client));
    var volumes = new PersistentVolumes(client, options.driverName);
    closers.push(volumes::close);

    var secrets = new KnownSecrets(client, options.namespace, volumes, options.secretFinalizer);
    var recording =
        new Loop("record the volumes' Secrets", options.maintenanceInterval, secrets::reconcile);
    closers.push(recording::close);
    volumes.onChange(_ -> recording.wake());
    var housekeeping = new Housekeeping(client, secrets, fileSystems, registry);
    closers.push(
        new Loop("maintain file systems", options.maintenanceInterval, housekeeping::run)::close);

    var locator = new Locator(client, volumes, fileSystems);
    var held =
        new HeldClaims(
            client, options.driverName, fileSystems, locator, options.provisionerPatience);
    closers.push(held::close);

    List<BooleanSupplier> health = new ArrayList<>(List.of(volumes::isWatching, held::isWatching));
    if (options.sidecarImage != null) {
      var site =
          new SidecarSite(
              options.driverName,
              new ClientContainer.Image(options.sidecarImage, options.sidecarPullPolicy),
              options.mountDir + "-sidecars",
              options.nodePlugin);
      var sidecars =
          new SidecarMode(
              client,
              options.namespace,
              options.webhookPort,
              new Sidecars(client, site, config),
              volumes,
              events);
      closers.push(sidecars::close);
      health.add(sidecars::isWatching);
    }

    server =
        CsiServer.start(
            options.endpoint,
            options.driverName,
            new ControllerService(client, locator, held, fileSystems, config, events),
            registry);
    closers.push(server::close);
    health.add(server::isServing);
    closers.push(
        StatusServer.start(
                options.metricsPort,
                registry,
                () -> health.stream().allMatch(BooleanSupplier::getAsBoolean))
            ::close);
  }

  void awaitTermination() throws InterruptedException {
    server.awaitTermination();
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }
}
