package io.jfscsi.csi.common.rpc;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.util.function.BooleanSupplier;

/** Serves {@code /metrics}, and the health probe on every other path. */
public final class StatusServer implements AutoCloseable {
  private final HTTPServer server;

  private StatusServer(HTTPServer server) {
    this.server = server;
  }

  /** Port 0 takes a free one. */
  public static StatusServer start(int port, PrometheusRegistry registry, BooleanSupplier healthy)
      throws IOException {
    return new StatusServer(
        HTTPServer.builder()
            .port(port)
            .registry(registry)
            .defaultHandler(exchange -> {
              try (exchange) {
                exchange.sendResponseHeaders(
                    healthy.getAsBoolean() ? HTTP_OK : HTTP_UNAVAILABLE, -1);
              }
            })
            .buildAndStart());
  }

  public int port() {
    return server.getPort();
  }

  @Override
  public void close() {
    server.close();
  }
}
