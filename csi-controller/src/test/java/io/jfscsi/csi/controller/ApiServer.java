package io.jfscsi.csi.controller;

import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.jfscsi.core.testing.Certificates;
import io.jfscsi.core.testing.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A real API server and etcd on loopback ports, with no nodes and no controllers, for all tests of
 * the JVM.
 */
public final class ApiServer {
  private static final String ADMIN_TOKEN = UUID.randomUUID().toString();

  /** A failed start fails every later test at once. */
  private static final class Shared {
    static final ApiServer INSTANCE = start();
  }

  private final Path folder = ServerProcess.scratchFolder("apiserver");
  private final int port = ServerProcess.freePort();
  private final Certificates tls;
  private final KubernetesClient admin;

  private ApiServer() throws IOException, InterruptedException {
    tls = Certificates.createIn(folder);
    int etcdPort = ServerProcess.freePort();
    String etcdUrl = "http://127.0.0.1:" + etcdPort;
    var etcd =
        new ServerProcess(
            folder,
            etcdPort,
            Map.of(),
            List.of(
                "etcd",
                "--unsafe-no-fsync",
                "--listen-client-urls=" + etcdUrl,
                "--advertise-client-urls=" + etcdUrl,
                "--listen-peer-urls=http://127.0.0.1:0"));
    Files.writeString(folder.resolve("tokens.csv"), ADMIN_TOKEN + ",admin,admin,system:masters\n");
    var server =
        new ServerProcess(
            folder,
            port,
            Map.of(),
            List.of(
                "kube-apiserver",
                "--etcd-servers=" + etcdUrl,
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--secure-port=" + port,
                "--tls-cert-file=" + tls.certificate(),
                "--tls-private-key-file=" + tls.key(),
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--allow-privileged",
                "--service-cluster-ip-range=10.96.0.0/24",
                "--service-account-issuer=test",
                "--service-account-key-file=" + tls.certificate(),
                "--service-account-signing-key-file=" + tls.key(),
                "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection"));
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> {
              server.close();
              etcd.close();
              ServerProcess.deleteFolder(folder);
            }));
    admin = connect(ADMIN_TOKEN);
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(() -> "ok".equals(admin.raw("/readyz")));
  }

  public static ApiServer shared() {
    return Shared.INSTANCE;
  }

  private static ApiServer start() {
    try {
      return new ApiServer();
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  public KubernetesClient admin() {
    return admin;
  }

  KubernetesClient connect(String token) {
    var config =
        new ConfigBuilder()
            .withAutoConfigure(false)
            .withMasterUrl("https://127.0.0.1:" + port)
            .withCaCertFile(tls.authority().toString())
            .withOauthToken(token);
    return new KubernetesClientBuilder().withConfig(config.build()).build();
  }

  public String kubectl(String input, String... arguments) {
    var command =
        Stream.of(
            "kubectl",
            "--kubeconfig=/dev/null",
            "--cache-dir=" + folder.resolve("cache"),
            "--server=https://127.0.0.1:" + port,
            "--certificate-authority=" + tls.authority(),
            "--token=" + ADMIN_TOKEN);
    return Tool.run(input, Stream.concat(command, Stream.of(arguments)).toArray(String[]::new));
  }
}
