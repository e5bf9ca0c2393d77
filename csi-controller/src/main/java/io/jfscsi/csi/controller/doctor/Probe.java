package io.jfscsi.csi.controller.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.log.Logs;
import io.jfscsi.core.log.Redaction;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.Metadata;
import io.jfscsi.core.meta.Quotas;
import io.jfscsi.core.meta.record.Node;
import io.jfscsi.core.volume.StoreCheck;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.controller.backend.FileSystem;
import io.jfscsi.csi.controller.backend.FileSystems;
import io.jfscsi.csi.controller.backend.Lending;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/**
 * Tries a volume's engine, store and quota. It runs in one of the driver's pods, because their
 * network is the one that counts, and takes the Secret on its standard input.
 */
@Command(name = "probe", hidden = true)
final class Probe implements Callable<Integer> {
  private static final Duration PATIENCE = Duration.ofSeconds(90);
  private static final Gson JSON = new Gson();
  private static final double NEARLY_FULL = 0.9;

  /**
   * @param directory empty for a volume that is not provisioned yet
   * @param trusted whether the Secret may use the credentials of the pod that tries it
   */
  record Request(Credentials credentials, String directory, boolean readOnly, boolean trusted) {}

  static List<Finding> runIn(Shell shell, Request request)
      throws FsException, InterruptedException {
    return JSON.fromJson(
        shell.ask(List.of("doctor", "probe"), JSON.toJson(request), PATIENCE),
        new TypeToken<List<Finding>>() {});
  }

  @Override
  public Integer call() throws IOException {
    Logs.configure(Logs.Verbosity.ERROR, false);
    String line = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
    System.out.println(JSON.toJson(examine(JSON.fromJson(line, Request.class))));
    return 0;
  }

  static List<Finding> examine(Request request) {
    Redaction.hidePasswordOf(request.credentials().metaUrl());
    List<Finding> findings = new ArrayList<>();
    var fileSystems = new FileSystems(new Lending(System.getenv(), _ -> request.trusted()));
    try (FileSystem fileSystem = fileSystems.open(request.credentials())) {
      Volume volume = fileSystem.client();
      findings.add(Finding.ok("engine", volume.engine().address() + " holds " + volume.setting()));
      findings.add(store(volume, request.readOnly()));
      if (!request.directory().isEmpty()) {
        findings.add(room(volume.meta(), request.directory()));
      }
    } catch (FsException e) {
      findings.add(Finding.fail("engine", String.valueOf(e.getMessage())));
    }
    return findings;
  }

  private static Finding store(Volume volume, boolean readOnly) {
    try {
      if (readOnly) {
        var _ = volume.store().head(StoreCheck.MARKER);
      } else {
        StoreCheck.probe(volume.store());
      }
      return Finding.ok(
          "store",
          volume.store().address() + (readOnly ? " answers" : " takes and returns an object"));
    } catch (FsException e) {
      return Finding.fail("store", e.getMessage() + "; check the Secret's bucket and keys");
    }
  }

  private static Finding room(Metadata meta, String directory) throws FsException {
    Node node;
    try {
      node = meta.trees().resolve(Caller.ROOT, directory);
    } catch (FsException e) {
      if (e.errno() != Errno.ENOENT) {
        throw e;
      }
      return Finding.warn("quota", directory + " does not exist; the next mount makes it, empty");
    }
    Quotas.Space space = meta.quotas().space(node.inode(), true);
    long used = space.totalBytes() - space.freeBytes();
    String figures =
        directory + " uses " + Table.size(used) + " of " + Table.size(space.totalBytes());
    if (space.freeInodes() <= 0) {
      return Finding.fail(
          "quota",
          directory + " has no inodes left; delete files, or raise the limit with 'jfs quota set'");
    }
    if (used < NEARLY_FULL * space.totalBytes()) {
      return Finding.ok("quota", figures);
    }
    String advice = figures + "; expand the PVC or delete files";
    return space.freeBytes() > 0 ? Finding.warn("quota", advice) : Finding.fail("quota", advice);
  }
}
