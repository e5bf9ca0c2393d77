package io.jfscsi.csi.controller;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.jfscsi.core.log.Logs;
import io.jfscsi.core.options.OptionValues;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.controller.cluster.SecretRef;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Runs the controller until it is told to stop. */
@Command(name = "jfs-csi-controller", description = "The CSI driver's controller.")
public final class ControllerMain implements Callable<Integer> {
  private static final Logger LOG = LoggerFactory.getLogger(ControllerMain.class);

  @Mixin private final ControllerOptions options = new ControllerOptions();

  public static void main(String[] args) {
    System.exit(commandLine(new ControllerMain()).execute(args));
  }

  static CommandLine commandLine(Object command) {
    return new CommandLine(command)
        .registerConverter(Duration.class, OptionValues::duration)
        .registerConverter(SecretRef.class, SecretRef::parse);
  }

  @Override
  public Integer call() throws InterruptedException {
    Logs.configure(
        Logs.Verbosity.parse(System.getenv().getOrDefault("JFS_LOG_LEVEL", "")),
        Logs.isJson(options.logFormat));
    try (KubernetesClient client = Kube.connect()) {
      var controller = new Controller(client, options);
      Runtime.getRuntime().addShutdownHook(new Thread(controller::close));
      controller.awaitTermination();
      return 0;
    } catch (IOException | GeneralSecurityException | KubernetesClientException e) {
      LOG.error("The controller could not start: {}", e.getMessage());
      return 1;
    }
  }
}
