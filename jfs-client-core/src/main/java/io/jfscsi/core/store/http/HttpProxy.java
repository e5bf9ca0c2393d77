package io.jfscsi.core.store.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.UrlText;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.tls.TlsContexts;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.jspecify.annotations.Nullable;

/**
 * A forward proxy, chosen by the usual environment variables.
 *
 * @param tls for the connection to the proxy itself
 * @param authorization the value of Proxy-Authorization, or empty
 */
public record HttpProxy(String host, int port, @Nullable SSLContext tls, String authorization) {
  // Greedy up to the last '@', because people leave that character unescaped in passwords.
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?i)(?:(?<scheme>https?)://|(?!\\w+://))(?:(?<user>.*)@)?(?<host>\\[[\\w:.]+]|[\\w.-]+)(?::(?<port>\\d{1,5}))?/?");
  private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):(\\d+)");
  private static final Pattern NETWORK = Pattern.compile("(.+)/(\\d{1,3})");

  /** The proxy for a server, or null to connect directly. No name is resolved. */
  public static @Nullable HttpProxy to(
      boolean https, String host, int port, Map<String, String> environment) throws FsException {
    String name = https ? "HTTPS_PROXY" : "HTTP_PROXY";
    String text = variable(environment, name);
    if (text.isEmpty() || isExempt(host, port, variable(environment, "NO_PROXY"))) {
      return null;
    }
    Redaction.hidePasswordOf(text);
    Matcher url = ADDRESS.matcher(text);
    if (!url.matches() || (url.group("port") instanceof String p && Integer.parseInt(p) > 65_535)) {
      throw new FsException(
          Errno.EINVAL, name + " must look like http://host:3128 or https://user:password@host");
    }
    boolean secure = "https".equalsIgnoreCase(url.group("scheme"));
    return new HttpProxy(
        unbracketed(url.group("host")),
        url.group("port") == null ? (secure ? 443 : 80) : Integer.parseInt(url.group("port")),
        secure ? TlsContexts.create(true, null, null, null, environment) : null,
        url.group("user") == null ? "" : basic(url.group("user")));
  }

  private static String variable(Map<String, String> environment, String name) {
    String value = environment.getOrDefault(name, "").strip();
    return value.isEmpty()
        ? environment.getOrDefault(name.toLowerCase(Locale.ROOT), "").strip()
        : value;
  }

  private static String basic(String user) {
    String pair = UrlText.unescape(user.contains(":") ? user : user + ":");
    return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
  }

  private static boolean isExempt(String host, int port, String exemptions) {
    InetAddress address = literal(host);
    return host.equals("localhost")
        || (address != null && address.isLoopbackAddress())
        || Stream.of(exemptions.toLowerCase(Locale.ROOT).split("[,\\s]+"))
            .anyMatch(entry -> covers(entry, host, port));
  }

  private static boolean covers(String entry, String host, int port) {
    Matcher withPort = WITH_PORT.matcher(entry);
    if (withPort.matches()) {
      return withPort.group(2).equals(Integer.toString(port))
          && covers(withPort.group(1), host, port);
    }
    if (entry.equals("*")) {
      return true;
    }
    if (literal(host) instanceof InetAddress address) {
      Matcher network = NETWORK.matcher(entry);
      return network.matches()
          ? isIn(address, literal(network.group(1)), Integer.parseInt(network.group(2)))
          : address.equals(literal(entry));
    }
    String domain = entry.replaceFirst("^\\*\\.", ".");
    return !domain.isEmpty()
        && (host.equals(domain) || host.endsWith(domain.startsWith(".") ? domain : "." + domain));
  }

  private static boolean isIn(InetAddress address, @Nullable InetAddress network, int prefixBits) {
    byte[] bytes = address.getAddress();
    return network != null
        && network.getAddress().length == bytes.length
        && new BigInteger(1, bytes).xor(new BigInteger(1, network.getAddress())).bitLength()
            <= bytes.length * Byte.SIZE - prefixBits;
  }

  private static @Nullable InetAddress literal(String text) {
    try {
      return InetAddress.ofLiteral(text);
    } catch (IllegalArgumentException aName) {
      return null;
    }
  }

  private static String unbracketed(String host) {
    return host.replaceAll("[\\[\\]]", "");
  }

  /** A request's head as the proxy wants it, with the given target. */
  ClassicHttpRequest head(String method, String target, Header... headers) {
    var head = new BasicClassicHttpRequest(method, null, null, target);
    head.setHeaders(headers);
    if (!authorization.isEmpty()) {
      head.addHeader("Proxy-Authorization", authorization);
    }
    return head;
  }

  /** Leaves out the credentials. */
  @Override
  public String toString() {
    return "the proxy " + host + ":" + port;
  }
}
