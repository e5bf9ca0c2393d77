package io.jfscsi.csi.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.csi.common.rpc.StatusServer;
import io.jfscsi.csi.controller.cluster.PersistentVolumes;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class StatusPortTest {
  private static HttpResponse<String> get(int port, String path) throws Exception {
    try (var http = HttpClient.newHttpClient()) {
      var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build();
      return http.send(request, HttpResponse.BodyHandlers.ofString());
    }
  }

  @Test
  void theProbeFailsOnceAWatchHasEnded() throws Exception {
    var volumes = new PersistentVolumes(ApiServer.shared().admin(), "csi.juicefs.com");
    try (var status = StatusServer.start(0, new PrometheusRegistry(), volumes::isWatching)) {
      assertThat(get(status.port(), "/healthz").statusCode()).isEqualTo(200);

      volumes.close();

      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> get(status.port(), "/healthz").statusCode() == 503);
    }
  }

  @Test
  void aRefusedPasswordIsCountedButNotShownAndLeavesTheControllerHealthy() throws Exception {
    var tenant = new Tenant();
    tenant.secret.put("metaurl", tenant.url.replace("://", "://nobody:pl@nted-pa55word@"));
    int port = tenant.controller.options.metricsPort;

    assertThat(tenant.outcomeOf(tenant.request("data")))
        .contains("UNAUTHENTICATED")
        .doesNotContain("pa55word");

    assertThat(get(port, "/metrics").body())
        .contains(
            "juicefs_csi_call_duration_seconds_count{code=\"UNAUTHENTICATED\",method=\"CreateVolume\"}")
        .doesNotContain("pa55word");
    assertThat(get(port, "/healthz").statusCode()).isEqualTo(200);
  }
}
