package io.jfscsi.csi.controller;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Runs helm, kubectl and promtool. Tests run from the module's folder. */
public final class Tool {
  public static final String CHART = "../charts/jfs-csi";

  private Tool() {}

  /** Returns the output. A failure throws, with the output as its message. */
  public static String run(String input, String... command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      try (var stdin = process.getOutputStream()) {
        stdin.write(input.getBytes(UTF_8));
      }
      var output = new String(process.getInputStream().readAllBytes(), UTF_8);
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(output);
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The chart's manifests with these values. */
  public static String render(String values) {
    return run(
        values,
        "helm",
        "template",
        "jfs-csi",
        CHART,
        "--namespace=kube-system",
        "--kube-version=1.34.0",
        "--values=-");
  }
}
