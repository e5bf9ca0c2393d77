package io.jfscsi.csi.controller.doctor;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.log.Logs;
import io.jfscsi.csi.common.kube.Kube;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that talks to the API server. */
@Command(footerHeading = "%nExamples:%n", sortOptions = false, abbreviateSynopsis = true)
abstract class ClusterCommand implements Callable<Integer> {
  static final String SUBJECT = "pod/NAME or pvc/NAME. A bare name is a pod's, or else a PVC's.";

  @Spec @Nullable CommandSpec spec;

  /** Returns the exit status. */
  abstract int run(Installation driver) throws FsException, IOException, InterruptedException;

  @Override
  public final Integer call() throws FsException, IOException, InterruptedException {
    var root = (DoctorMain) Objects.requireNonNull(spec).root().userObject();
    Logs.configure(root.verbose ? Logs.Verbosity.DEBUG : Logs.Verbosity.ERROR, false);
    try (KubernetesClient api = root.connect()) {
      try {
        return run(new Installation(api, root.driverName));
      } catch (KubernetesClientException e) {
        throw new FsException(
            Errno.EIO, api.getMasterUrl().getAuthority() + ": " + Kube.describe(e), e);
      }
    } finally {
      out().flush();
    }
  }

  final PrintWriter out() {
    return Objects.requireNonNull(spec).commandLine().getOut();
  }
}
