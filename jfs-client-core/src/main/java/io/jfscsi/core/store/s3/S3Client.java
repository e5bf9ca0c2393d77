package io.jfscsi.core.store.s3;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.store.StoreOptions;
import io.jfscsi.core.store.http.HttpOrigin;
import io.jfscsi.core.store.http.HttpProxy;
import io.jfscsi.core.store.http.Request;
import io.jfscsi.core.store.http.Response;
import io.jfscsi.core.tls.TlsContexts;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.stream.Collectors;
import javax.net.ssl.SSLHandshakeException;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

/** Signs and sends the calls to one bucket, and turns error answers into exceptions. */
final class S3Client implements AutoCloseable {
  private static final int MAX_XML_BYTES = 16 << 20;

  private record Route(S3Endpoint endpoint, String host, String authority, HttpOrigin origin) {}

  private final S3Signer signer;
  private final StoreOptions options;
  private volatile S3Endpoint endpoint;
  private volatile @Nullable Route route;
  private volatile boolean hasAnswered;

  S3Client(S3Endpoint endpoint, S3Signer signer, StoreOptions options) {
    this.endpoint = endpoint;
    this.signer = signer;
    this.options = options;
  }

  S3Endpoint endpoint() {
    return endpoint;
  }

  /** Loads the signer and the trusted certificates ahead of the first request. Sends nothing. */
  void rehearse() {
    S3Signer.rehearse();
    try {
      var _ = route();
    } catch (FsException e) {
      // The first request meets the same fault, and reports it.
    }
  }

  /** Returns a successful response, which the caller closes. */
  Response send(S3Call call) throws IOException, FsException {
    for (boolean moved = false; ; moved = true) {
      Route used = route();
      Response response = exchange(used, call);
      if (response.status() < 300) {
        return response;
      }
      try (response) {
        S3Xml error = errorOf(response.bytes(64 << 10));
        String header = response.header("x-amz-bucket-region");
        String region = header.isEmpty() ? error.text("Region") : header;
        boolean elsewhere =
            response.status() <= 400
                && S3Endpoint.isRegion(region)
                && !region.equals(used.endpoint.region());
        if (moved || !elsewhere) {
          throw S3Refusal.of(describe(call), response.status(), error);
        }
        moveTo(region);
      }
    }
  }

  /** Sends a call whose answer is XML or empty. Such an answer may be an error despite its 200. */
  S3Xml ask(S3Call call) throws IOException, FsException {
    try (Response response = send(call)) {
      byte[] body = response.bytes(MAX_XML_BYTES);
      S3Xml answer = body.length == 0 ? S3Xml.NONE : S3Xml.parse(body);
      if (answer.name().equals("Error")) {
        throw S3Refusal.of(describe(call), response.status(), answer);
      }
      return answer;
    }
  }

  String describe(S3Call call) {
    return call.method + " " + endpoint + "/" + call.key;
  }

  private Response exchange(Route route, S3Call call) throws IOException, FsException {
    String path = route.endpoint.path(SdkHttpUtils.urlEncodeIgnoreSlashes(call.key));
    SdkHttpRequest.Builder unsigned =
        SdkHttpRequest.builder()
            .method(SdkHttpMethod.valueOf(call.method))
            .protocol(route.endpoint.https() ? "https" : "http")
            .host(route.host)
            .port(route.endpoint.port())
            .encodedPath(path)
            .putHeader("Host", route.authority);
    call.headers.forEach(unsigned::putHeader);
    call.query.forEach(unsigned::putRawQueryParameter);
    var head = new BasicClassicHttpRequest(call.method, null, null, path + queryString(call));
    signer
        .sign(unsigned.build(), route.endpoint.region())
        .forEachHeader((name, values) -> head.addHeader(name, values.getFirst()));
    head.addHeader("User-Agent", "jfs-csi");
    if (call.method.startsWith("P")) {
      head.addHeader("Content-Length", call.body.byteSize());
    }
    Duration timeout = call.reads() ? options.getTimeout() : options.putTimeout();
    try {
      Response response = route.origin.send(new Request(head, call.body, timeout, timeout));
      hasAnswered = true;
      return response;
    } catch (SSLHandshakeException e) {
      // On a store that has worked, a bad certificate is an outage like any other.
      if (!hasAnswered && e.getCause() instanceof CertificateException) {
        throw new FsException(
            Errno.EINVAL,
            "the certificate of "
                + route.host
                + " is not trusted; name its CA with ?ca-certs=FILE in the bucket's URL: "
                + e.getMessage(),
            e);
      }
      throw e;
    }
  }

  private static String queryString(S3Call call) {
    return call.query.isEmpty()
        ? ""
        : call.query.entrySet().stream()
            .map(pair -> pair.getKey() + "=" + SdkHttpUtils.urlEncode(pair.getValue()))
            .collect(Collectors.joining("&", "?", ""));
  }

  private static S3Xml errorOf(byte[] body) {
    try {
      return body.length == 0 ? S3Xml.NONE : S3Xml.parse(body);
    } catch (IOException e) {
      return S3Xml.NONE; // A proxy's error page: the status says enough.
    }
  }

  private Route route() throws FsException {
    Route known = route;
    return known != null && known.endpoint.region().equals(endpoint.region()) ? known : newRoute();
  }

  /** The connections of an earlier route close themselves when idle. */
  private synchronized Route newRoute() throws FsException {
    S3Endpoint to = endpoint;
    Route current = route;
    if (current == null || !current.endpoint.equals(to)) {
      String name = to.host().replaceAll("[\\[\\]]", "");
      var origin =
          new HttpOrigin(
              name,
              to.port(),
              to.https()
                  ? TlsContexts.create(
                      !to.flag("tls-insecure-skip-verify"),
                      to.query().get("ca-certs"),
                      to.query().get("ssl-cert"),
                      to.query().get("ssl-key"),
                      options.environment())
                  : null,
              HttpProxy.to(to.https(), name, to.port(), options.environment()));
      current = new Route(to, to.host(), to.authority(), origin);
      route = current;
    }
    return current;
  }

  /** Only AWS's own host name follows the region. Any other endpoint stays as it was given. */
  private synchronized void moveTo(String region) {
    endpoint = endpoint.inRegion(region);
  }

  @Override
  public void close() {
    Route last = route;
    if (last != null) {
      last.origin.close();
    }
    signer.close();
  }
}
