package io.jfscsi.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

class MonitoringFilesTest {
  private static final Path CHART = Checkout.file("charts/jfs-csi");
  private static final YAMLMapper YAML = new YAMLMapper();

  @Test
  void eachAlertFiresForItsTroubleAndNotForABusyNode() {
    Path cases = Checkout.file("e2e/src/test/resources/alerts-test.yaml");

    assertThat(Command.of("promtool", "test", "rules", cases).output()).contains("SUCCESS");
  }

  @Test
  void theChartShipsTheRulesAndTheDashboardAsTheyAre() throws IOException {
    assertThat(rendered("alerts").path("spec"))
        .isEqualTo(YAML.readTree(CHART.resolve("monitoring/alerts.yaml")));
    assertThat(rendered("dashboard").path("data").path("jfs-csi.json").asString())
        .isEqualTo(Files.readString(CHART.resolve("monitoring/dashboard.json")));
  }

  @Test
  void podMonitorsGiveTheJobAndNodeLabelsThatTheRulesRead() {
    assertThat(template("podMonitor"))
        .contains(
            "targetLabel: node",
            "replacement: jfs-csi-driver",
            "jfs-csi-mount-pods",
            "port: jfs-metrics");
  }

  private static JsonNode rendered(String part) {
    return YAML.readTree(template(part));
  }

  private static String template(String part) {
    return Command.of(
            "helm",
            "template",
            CHART,
            "--kube-version=1.34.0",
            "--show-only=templates/monitoring.yaml")
        .with("--set", "mountMode=mountpod|sidecar,metrics." + part + ".enabled=true")
        .output();
  }
}
