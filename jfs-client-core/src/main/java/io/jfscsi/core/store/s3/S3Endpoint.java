package io.jfscsi.core.store.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.regions.PartitionMetadata;
import software.amazon.awssdk.regions.Region;

/**
 * Where a bucket is, from any of the ways to spell that.
 *
 * @param server the host without the bucket's label; empty for AWS's own host in the region
 * @param hostStyle whether the bucket goes into the host name rather than the path
 */
record S3Endpoint(
    boolean https,
    String server,
    int port,
    String bucket,
    String region,
    boolean hostStyle,
    Map<String, String> query) {

  private static final Pattern URL =
      Pattern.compile(
          "(?:(\\w+)://)?(\\[[0-9a-fA-F:.]+]|[\\w.-]+)(?::(\\d{1,5}))?(/[^?]*)?(?:\\?(.*))?");
  private static final Pattern AWS =
      Pattern.compile(
          "(?:(.+)\\.)?s3(?:[.-](dualstack\\.)?([a-z0-9-]+))?\\.amazonaws\\.com(?:\\.cn)?");
  private static final Pattern REGION_IN_HOST =
      Pattern.compile(
          ".*\\.([a-z0-9-]+)\\.vpce\\.amazonaws\\.com(?:\\.cn)?"
              + "|.*\\.compat\\.objectstorage\\.([a-z0-9-]+)\\.oraclecloud\\.com"
              + "|s3\\.([a-z0-9-]+)\\.(?:\\w+\\.)?cloud\\.ovh\\.(?:net|us)"
              + "|s3-fips\\.(?:dualstack\\.)?([a-z0-9-]+)\\.amazonaws\\.com");
  private static final String FALLBACK_REGION = "us-east-1";

  static S3Endpoint parse(boolean minio, String text, Map<String, String> environment)
      throws FsException {
    Matcher url = URL.matcher(text.strip());
    if (!url.matches()) {
      // The text is not repeated: what breaks the pattern may be a password.
      throw invalid(
          "the bucket is not a URL such as http://host:9000/name; keys have options of their own");
    }
    String host = url.group(2).toLowerCase(Locale.ROOT);
    List<String> path =
        Arrays.stream(orEmpty(url.group(4)).split("/", -1))
            .filter(part -> !part.isEmpty())
            .toList();
    boolean bare = !minio && host.matches("[^.\\[]+") && path.isEmpty() && url.group(3) == null;
    boolean https =
        usesHttps(
            url.group(1),
            bare
                || (!minio
                    && (host.contains(".amazonaws.com")
                        || (!host.contains(".") && !host.startsWith("[")))));
    int port = url.group(3) != null ? Integer.parseInt(url.group(3)) : https ? 443 : 80;
    Map<String, String> query = query(orEmpty(url.group(5)));
    String region =
        firstOf(
            query.get("region"),
            environment.get(minio ? "MINIO_REGION" : "AWS_REGION"),
            minio ? null : environment.get("AWS_DEFAULT_REGION"),
            FALLBACK_REGION);

    Matcher aws = AWS.matcher(host);
    if (bare) {
      return new S3Endpoint(https, "", port, host, region, true, query).checked();
    } else if (!minio && aws.matches()) {
      String bucket = firstOf(aws.group(1), path.isEmpty() ? null : path.getFirst());
      String named = firstOf(aws.group(3), FALLBACK_REGION).replace("external-1", FALLBACK_REGION);
      String server = aws.group(2) == null ? "" : host.substring(host.lastIndexOf("s3.dualstack."));
      // A dot in the name would not match AWS's wildcard certificate.
      return new S3Endpoint(https, server, port, bucket, named, !bucket.contains("."), query)
          .checked();
    }
    String server = host;
    String bucket = "";
    if (!path.isEmpty()) {
      bucket = path.get(minio && path.size() > 1 && path.getFirst().equals("minio") ? 1 : 0);
    } else if (!minio && host.contains(".") && !host.matches("[\\d.]+|\\[.*")) {
      bucket = host.substring(0, host.indexOf('.'));
      server = host.substring(host.indexOf('.') + 1);
    }
    Matcher known = REGION_IN_HOST.matcher(server);
    if (known.matches()) {
      region = firstOf(known.group(1), known.group(2), known.group(3), known.group(4));
    }
    boolean hostStyle =
        !List.of("", "0", "false").contains(environment.getOrDefault("JFS_S3_VHOST_STYLE", ""));
    return new S3Endpoint(https, server, port, bucket, region, hostStyle, query).checked();
  }

  private S3Endpoint checked() throws FsException {
    if (bucket.isEmpty()) {
      throw invalid("the bucket's URL names no bucket: write it as http://host:port/name");
    } else if (!bucket.matches("\\w[\\w.:-]*")) {
      throw invalid("'" + bucket + "' is not a bucket name");
    } else if (port < 1 || port > 65_535) {
      throw invalid("the bucket's URL has no valid port");
    } else if (!isRegion(region)) {
      throw invalid("'" + region + "' is not a region");
    }
    return this;
  }

  static boolean isRegion(String text) {
    return text.matches("[\\w-]{1,64}");
  }

  S3Endpoint inRegion(String other) {
    return new S3Endpoint(https, server, port, bucket, other, hostStyle, query);
  }

  String host() {
    String base =
        server.isEmpty()
            ? "s3." + region + "." + PartitionMetadata.of(Region.of(region)).dnsSuffix()
            : server;
    return hostStyle ? bucket + "." + base : base;
  }

  /** The value of the Host header. */
  String authority() {
    return port == (https ? 443 : 80) ? host() : host() + ":" + port;
  }

  String path(String encodedKey) {
    if (hostStyle) {
      return "/" + encodedKey;
    }
    return encodedKey.isEmpty() ? "/" + bucket : "/" + bucket + "/" + encodedKey;
  }

  boolean flag(String name) {
    return Boolean.parseBoolean(query.get(name));
  }

  @Override
  public String toString() {
    return (https ? "https://" : "http://") + authority() + (hostStyle ? "" : "/" + bucket);
  }

  private static boolean usesHttps(@Nullable String scheme, boolean byDefault) throws FsException {
    return switch (orEmpty(scheme).toLowerCase(Locale.ROOT)) {
      case "" -> byDefault;
      case "https" -> true;
      case "http" -> false;
      default ->
          throw invalid(
              "the bucket's URL must start with http:// or https://, not " + scheme + "://");
    };
  }

  private static Map<String, String> query(String text) throws FsException {
    Map<String, String> query = new HashMap<>();
    for (String pair : text.split("&", -1)) {
      String[] parts = pair.split("=", 2);
      try {
        if (parts.length == 2) {
          query.put(parts[0], URLDecoder.decode(parts[1], UTF_8));
        }
      } catch (IllegalArgumentException e) {
        throw invalid("the bucket's URL has a broken % escape in " + parts[0]);
      }
    }
    return Map.copyOf(query);
  }

  private static String firstOf(@Nullable String... choices) {
    return Stream.of(choices)
        .map(S3Endpoint::orEmpty)
        .filter(text -> !text.isEmpty())
        .findFirst()
        .orElse("");
  }

  private static String orEmpty(@Nullable String text) {
    return text == null ? "" : text.strip();
  }

  private static FsException invalid(String message) {
    return new FsException(Errno.EINVAL, message);
  }
}
