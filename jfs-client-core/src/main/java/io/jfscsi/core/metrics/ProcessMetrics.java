package io.jfscsi.core.metrics;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** What this process uses of its machine. */
public final class ProcessMetrics {
  private ProcessMetrics() {}

  public static void register() {
    long start = System.nanoTime();
    Metrics.gauge(
        "uptime", "Seconds since the client started", () -> (System.nanoTime() - start) / 1e9);
    Metrics.gauge("cpu_usage", "CPU seconds used", ProcessMetrics::cpuSeconds);
    Metrics.gauge("memory", "Resident bytes", () -> status("VmRSS:") * 1024);
    // The name is the one that JuiceFS's dashboard reads.
    Metrics.gauge("go_goroutines", "Threads", () -> status("Threads:"));
  }

  private static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toMillis() / 1e3;
  }

  private static double status(String field) {
    try {
      return Files.readAllLines(Path.of("/proc/self/status")).stream()
          .filter(line -> line.startsWith(field))
          .mapToDouble(line -> Double.parseDouble(line.replaceAll("\\D", "")))
          .sum();
    } catch (IOException e) {
      return Double.NaN;
    }
  }
}
