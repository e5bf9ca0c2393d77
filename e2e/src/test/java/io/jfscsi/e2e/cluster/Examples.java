package io.jfscsi.e2e.cluster;

import io.jfscsi.e2e.fixture.Checkout;
import java.io.IOException;
import java.nio.file.Files;

/** Applies the files of {@code examples/}. What names no namespace goes into the sandbox. */
record Examples(Sandbox box) {
  /** The Secret and the class stay afterwards, as the demo may be using them. */
  static Examples in(Sandbox box) throws IOException {
    Cluster cluster = box.cluster();
    String base =
        text("storage-class")
            .replace("10.77.0.1:6379", cluster.redisAddress())
            .replace("10.77.0.1:9000", cluster.minioAddress());
    cluster.kubectl("apply", "-f", "-").input(base).output();
    return new Examples(box);
  }

  void apply(String... names) throws IOException {
    for (String name : names) {
      box.apply(text(name));
    }
  }

  private static String text(String name) throws IOException {
    return Files.readString(Checkout.file("examples/" + name + ".yaml"));
  }
}
