package io.jfscsi.csi.controller;

import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.csi.controller.cluster.SecretRef;
import io.jfscsi.csi.v1.ControllerGrpc;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;

/**
 * One controller for all tests of the JVM. It has the chart's rights, and the API server calls its
 * webhook.
 */
final class RunningController {
  private static final String WEBHOOK = "jfs-csi-webhook";

  private static final class Shared {
    static final RunningController INSTANCE = start();
  }

  final KubernetesClient admin = ApiServer.shared().admin();
  final ControllerOptions options = new ControllerOptions();

  /** Acts as the controller's service account. */
  final KubernetesClient own;

  final ControllerGrpc.ControllerBlockingStub csi;

  private RunningController() throws IOException, GeneralSecurityException {
    Path folder = ServerProcess.scratchFolder("controller");
    options.endpoint = folder.resolve("csi.sock");
    options.config = folder.resolve("config.yaml");
    options.metricsPort = ServerProcess.freePort();
    options.webhookPort = ServerProcess.freePort();
    options.sidecarImage = "jfs-csi:dev";
    options.nodePlugin = false;
    options.trustedSecrets.add(SecretRef.parse("kube-system/trusted"));
    options.provisionerPatience = Duration.ZERO;
    ApiServer.shared().kubectl(Tool.render("mountMode: sidecar"), "create", "--filename=-");
    routeWebhookToLoopback();
    own =
        ApiServer.shared()
            .connect(
                admin
                    .serviceAccounts()
                    .inNamespace("kube-system")
                    .withName("jfs-csi-controller")
                    .tokenRequest()
                    .getStatus()
                    .getToken());
    var controller = new Controller(own, options);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> {
              controller.close();
              ServerProcess.deleteFolder(folder);
            }));
    var channel =
        NettyChannelBuilder.forAddress(UnixDomainSocketAddress.of(options.endpoint))
            .channelType(NioDomainSocketChannel.class)
            .eventLoopGroup(
                new MultiThreadIoEventLoopGroup(
                    1, Thread.ofPlatform().daemon().factory(), NioIoHandler.newFactory()))
            .withOption(ChannelOption.SO_KEEPALIVE, null)
            .overrideAuthority("localhost")
            .usePlaintext()
            .build();
    csi = ControllerGrpc.newBlockingStub(channel);
  }

  static RunningController shared() {
    return Shared.INSTANCE;
  }

  private static RunningController start() {
    try {
      return new RunningController();
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private void routeWebhookToLoopback() {
    admin.services().inNamespace("kube-system").withName(WEBHOOK).delete();
    admin
        .resource(
            new ServiceBuilder()
                .withNewMetadata()
                .withNamespace("kube-system")
                .withName(WEBHOOK)
                .endMetadata()
                .withNewSpec()
                .withType("ExternalName")
                .withExternalName("localhost")
                .endSpec()
                .build())
        .create();
    var webhooks = admin.admissionRegistration().v1().mutatingWebhookConfigurations();
    var configuration = webhooks.withName(WEBHOOK).require();
    configuration
        .getWebhooks()
        .getFirst()
        .getClientConfig()
        .getService()
        .setPort(options.webhookPort);
    webhooks.resource(configuration).update();
  }

  /** The messages of the events in a namespace. */
  List<String> events(String namespace) {
    return admin.v1().events().inNamespace(namespace).list().getItems().stream()
        .map(event -> event.getMessage())
        .toList();
  }
}
