package io.jfscsi.core.meta.redis;

import io.jfscsi.core.FsException;
import io.jfscsi.core.tls.TlsContexts;
import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** TLS towards Redis, as the URL's options ask. */
final class Tls {
  private final SSLContext context;
  private final String serverName;
  private final boolean verify;

  Tls(RedisUrl url, Map<String, String> environment) throws FsException {
    serverName = url.option("tls_server_name");
    verify = !isOn(url.option("insecure_skip_verify")) && !isOn(url.option("skip_verify"));
    context =
        TlsContexts.create(
            verify,
            url.query().get("tls_ca_cert_file"),
            url.query().get("tls_cert_file"),
            url.query().get("tls_key_file"),
            environment);
  }

  private static boolean isOn(String value) {
    return value.matches("(?i)true|1|yes|on");
  }

  Socket secure(Socket plain, String host) throws IOException {
    var socket =
        (SSLSocket)
            context
                .getSocketFactory()
                .createSocket(
                    plain, serverName.isEmpty() ? host : serverName, plain.getPort(), true);
    if (verify) {
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      socket.setSSLParameters(parameters);
    }
    return socket;
  }
}
