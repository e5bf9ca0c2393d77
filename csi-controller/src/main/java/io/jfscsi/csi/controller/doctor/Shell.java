package io.jfscsi.csi.controller.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.controller.cluster.Pods;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Runs {@code jfs} in a container of the driver's image. */
record Shell(KubernetesClient api, Pod pod, String container) {
  static final Duration NO_LIMIT = Duration.ofDays(365);
  private static final String JFS = "/opt/jfs/bin/jfs";
  // Runtimes leave a program running when its caller goes, but they do close its input.
  private static final String UNTIL_INPUT_ENDS =
      "exec 3<&0; \"$@\" & work=$!; (read -r _ <&3; kill $work) & guard=$!;"
          + " wait $work; status=$?; kill $guard; exit $status";

  /** Copies the command's output as it comes. */
  void stream(List<String> arguments, OutputStream out, Duration limit)
      throws FsException, InterruptedException {
    run(List.of("sh", "-c", UNTIL_INPUT_ENDS, "sh", JFS), arguments, "", out, limit);
  }

  /** Returns the output of a command that reads one line, and ends by itself. */
  String ask(List<String> arguments, String line, Duration limit)
      throws FsException, InterruptedException {
    var out = new ByteArrayOutputStream();
    run(List.of(JFS), arguments, line + "\n", out, limit);
    return out.toString(UTF_8);
  }

  private void run(
      List<String> program, List<String> arguments, String input, OutputStream out, Duration limit)
      throws FsException, InterruptedException {
    var err = new ByteArrayOutputStream();
    try (ExecWatch process =
        api.pods()
            .inNamespace(pod.getMetadata().getNamespace())
            .withName(pod.getMetadata().getName())
            .inContainer(container)
            .redirectingInput()
            .writingOutput(out)
            .writingError(err)
            .exec(Stream.concat(program.stream(), arguments.stream()).toArray(String[]::new))) {
      process.getInput().write(input.getBytes(UTF_8));
      process.getInput().flush();
      Integer status = process.exitCode().get(limit.toSeconds(), TimeUnit.SECONDS);
      if (!Integer.valueOf(0).equals(status)) {
        throw new FsException(
            Errno.EIO,
            err.toString(UTF_8)
                .lines()
                .reduce((_, last) -> last)
                .orElse("jfs ended with status " + status));
      }
    } catch (TimeoutException e) {
      throw new FsException(Errno.EIO, "no answer in " + limit.toSeconds() + " s", e);
    } catch (KubernetesClientException | IOException | ExecutionException e) {
      String cause =
          e instanceof KubernetesClientException refusal ? Kube.describe(refusal) : e.getMessage();
      throw new FsException(Errno.EACCES, "cannot exec in " + Pods.name(pod) + ": " + cause, e);
    }
  }
}
