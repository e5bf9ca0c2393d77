package io.jfscsi.e2e.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import io.jfscsi.core.testing.ServerProcess;
import io.jfscsi.csi.common.rpc.CsiServer;
import io.jfscsi.csi.common.rpc.StatusServer;
import io.jfscsi.csi.node.volume.NodeMetrics;
import io.jfscsi.csi.v1.NodeGrpc;
import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Command;
import io.jfscsi.e2e.fixture.Mount;
import io.jfscsi.e2e.fixture.Rig;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Runs the dashboard's queries in a Prometheus that scrapes a mount and the driver's metrics. */
class DashboardTest {
  @AutoClose final Rig rig = new Rig();

  @Test
  void everyPanelAndAlertFindsItsSeries() throws IOException {
    int clientPort = ServerProcess.freePort();
    Mount mount =
        rig.format().mount("--metrics=127.0.0.1:" + clientPort, "--custom-labels=pvc:data");
    Files.write(mount.resolve("file"), new byte[1234]);
    String prometheus = startPrometheus(clientPort, startDriverMetrics());

    List<String> queries = new ArrayList<>();
    for (JsonElement panel :
        JsonParser.parseString(monitoringFile("dashboard.json"))
            .getAsJsonObject()
            .getAsJsonArray("panels")) {
      for (JsonElement target : panel.getAsJsonObject().getAsJsonArray("targets")) {
        queries.add(
            target
                .getAsJsonObject()
                .get("expr")
                .getAsString()
                .replace("$volume", "demo")
                .replace("$pvc", "data")
                .replace("$__rate_interval", "1m"));
      }
    }
    Pattern.compile("juicefs_\\w+")
        .matcher(monitoringFile("alerts.yaml"))
        .results()
        .forEach(name -> queries.add(name.group()));
    queries.add("juicefs_fuse_written_size_bytes_sum == 1234");

    assertThat(queries).hasSizeGreaterThan(20);
    for (String query : queries) {
      await()
          .atMost(Duration.ofMinutes(1))
          .pollDelay(Duration.ZERO)
          .untilAsserted(() ->
              assertThat(Command.of("promtool", "query", "instant", prometheus, query).output())
                  .as(query)
                  .contains("=>"));
    }
  }

  /** The series of a node plugin that has no volume and has answered one call. Returns the port. */
  private int startDriverMetrics() throws IOException {
    var registry = new PrometheusRegistry();
    new NodeMetrics(registry).observe(List.of());
    Path folder = rig.folder();
    Path socket = folder.resolve("csi.sock");
    rig.closing(
        CsiServer.start(socket, "csi.juicefs.com", new NodeGrpc.NodeImplBase() {}, registry));
    Command.of("csi-sanity", "--csi.endpoint=" + socket, "--ginkgo.focus=GetPluginInfo")
        .with(
            "--csi.mountdir=" + folder.resolve("mount"),
            "--csi.stagingdir=" + folder.resolve("staging"))
        .output();
    return rig.closing(StatusServer.start(0, registry, () -> true)).port();
  }

  private String startPrometheus(int clientPort, int driverPort) throws IOException {
    Path folder = rig.folder();
    String address = "127.0.0.1:" + ServerProcess.freePort();
    Path config =
        Files.writeString(
            folder.resolve("prometheus.yaml"),
            """
            global: {scrape_interval: 1s}
            scrape_configs:
              - job_name: jfs-csi
                static_configs: [{targets: ["127.0.0.1:%d", "127.0.0.1:%d"], labels: {node: a}}]
            """
                .formatted(clientPort, driverPort));
    rig.start(
        Command.of("prometheus", "--config.file", config, "--web.listen-address", address)
            .with("--storage.tsdb.path", folder.resolve("data")),
        folder.resolve("prometheus.log"));
    return "http://" + address;
  }

  private static String monitoringFile(String name) throws IOException {
    return Files.readString(Checkout.file("charts/jfs-csi/monitoring/" + name));
  }
}
