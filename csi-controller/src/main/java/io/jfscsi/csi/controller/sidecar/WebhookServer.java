package io.jfscsi.csi.controller.sidecar;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.Function;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** Answers admission reviews over HTTPS, with a certificate that can change while it runs. */
final class WebhookServer implements AutoCloseable {
  private static final String PATH = "/juicefs/inject-v1-pod";
  // Above the largest object that the API server accepts.
  private static final int MAX_REVIEW_BYTES = 4 << 20;

  private final SSLContext tls = SSLContext.getInstance("TLS");
  private final HttpsServer server;

  /** The reviewer maps a request's JSON to the reply's, or to nothing if it is no review. */
  WebhookServer(
      InetSocketAddress address,
      Certificates.Pair certificate,
      Function<String, Optional<String>> reviewer)
      throws IOException, GeneralSecurityException {
    serve(certificate);
    server = HttpsServer.create(address, 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
    server.createContext(PATH, exchange -> answer(exchange, reviewer));
    server.start();
  }

  /** New connections get this certificate. */
  void serve(Certificates.Pair pair) throws IOException, GeneralSecurityException {
    var noPassword = new char[0];
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, noPassword);
    store.setKeyEntry("webhook", pair.key(), noPassword, new Certificate[] {pair.certificate()});
    var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, noPassword);
    tls.init(keys.getKeyManagers(), null, null);
  }

  private static void answer(HttpExchange exchange, Function<String, Optional<String>> reviewer)
      throws IOException {
    try (exchange) {
      var request = new String(exchange.getRequestBody().readNBytes(MAX_REVIEW_BYTES), UTF_8);
      Optional<String> reply = reviewer.apply(request);
      if (reply.isEmpty()) {
        exchange.sendResponseHeaders(HTTP_BAD_REQUEST, -1);
        return;
      }
      byte[] body = reply.get().getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(HTTP_OK, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(1);
  }
}
