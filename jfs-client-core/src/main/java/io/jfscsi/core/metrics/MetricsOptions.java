package io.jfscsi.core.metrics;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where metrics are served, and the labels that all of them carry. */
public record MetricsOptions(String host, int port, Map<String, String> labels) {
  /** When this port is taken, a free one is used instead. */
  public static final int DEFAULT_PORT = 9567;

  public static final String DEFAULT_ADDRESS = "127.0.0.1:" + DEFAULT_PORT;

  private static final Pattern ADDRESS = Pattern.compile("\\[?([\\w.:-]*?)]?:(\\d{1,5})");
  private static final Pattern LABEL =
      Pattern.compile("(?!__|method\\b|le\\b)([a-zA-Z_]\\w*)\\s*:\\s*(.*)");

  public MetricsOptions {
    labels = Collections.unmodifiableMap(new TreeMap<>(labels));
  }

  /** From the values of {@code --metrics} and {@code --custom-labels}. */
  public static MetricsOptions parse(String address, String customLabels) throws FsException {
    Matcher parts = ADDRESS.matcher(address.strip());
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65535) {
      throw new FsException(Errno.EINVAL, "--metrics: '" + address + "' is not HOST:PORT");
    }
    var labels = new TreeMap<String, String>();
    for (String pair : customLabels.split(";", -1)) {
      Matcher label = LABEL.matcher(pair.strip());
      if (label.matches()) {
        labels.put(label.group(1), label.group(2));
      } else if (!pair.isBlank()) {
        throw new FsException(
            Errno.EINVAL,
            "--custom-labels: '" + pair + "' is not NAME:VALUE with a free label name");
      }
    }
    String host = parts.group(1).isEmpty() ? "0.0.0.0" : parts.group(1);
    return new MetricsOptions(host, Integer.parseInt(parts.group(2)), labels);
  }

  /** Adds the labels by which dashboards tell mounts apart. */
  public MetricsOptions forMount(
      String volume, String mountPoint, String hostName, String version) {
    var all = new TreeMap<>(labels);
    all.putIfAbsent("instance", hostName);
    all.put("vol_name", volume);
    all.put("mp", mountPoint);
    all.put("juicefs_version", version);
    return new MetricsOptions(host, port, all);
  }
}
