package io.jfscsi.e2e.cluster;

import io.jfscsi.e2e.fixture.Checkout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;

/** The chart's one release in a cluster. */
public record Driver(Cluster cluster) {
  public static final String NAME = "csi.juicefs.com";
  public static final String RELEASE = "jfs-csi";
  public static final String NAMESPACE = "kube-system";

  /** {@code ./dev test} names the packaged chart. */
  private static final String CHART =
      System.getProperty("chart", Checkout.file("charts/jfs-csi").toString());

  /**
   * Installs or upgrades the release with both mount modes and the given flags, such as {@code
   * --set}. A test that passes any calls this again without them when it ends.
   */
  public void install(Object... helmFlags) {
    // The tag never changes, so an annotation replaces the pods when the image does.
    String image = "annotations.image-id=" + imageId();
    try {
      cluster
          .helm("upgrade", "--install", RELEASE, CHART, "--set=image.tag=dev")
          .with("--namespace", NAMESPACE, "--reset-values", "--wait", "--timeout=150s")
          .with("--set", "mountMode=mountpod|sidecar,controller.maintenanceInterval=5s")
          .with("--set-string", "node." + image + ",controller." + image, helmFlags)
          .output();
    } catch (AssertionError e) {
      throw new AssertionError(e.getMessage() + "\n" + diagnosis(), e);
    }
  }

  /** The state and latest log lines of the driver's pods and of the mount pods. */
  public String diagnosis() {
    var text = new StringBuilder(cluster.kubectl("get", "pods", "-A", "-o", "wide").run().text());
    for (String pod :
        cluster.kubectl("-n", NAMESPACE, "get", "pods", "-o", "name").output().lines().toList()) {
      text.append(
          cluster.kubectl("-n", NAMESPACE, "logs", pod, "--prefix", "--tail=20").run().text());
    }
    return text.toString();
  }

  private static String imageId() {
    try {
      return Files.readString(Checkout.built("image.id"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
