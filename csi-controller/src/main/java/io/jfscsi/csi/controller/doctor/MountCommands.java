package io.jfscsi.csi.controller.doctor;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.settings.VolumePath;
import io.jfscsi.csi.controller.cluster.Pods;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Commands that run {@code jfs} on the live mounts of a pod or PVC. */
abstract class MountCommands extends ClusterCommand {
  @Parameters(index = "0", paramLabel = "SUBJECT", description = SUBJECT)
  String subject = "";

  @Option(names = "--node", paramLabel = "NAME", description = "Only the mount on this node.")
  String node = "";

  /** At least one. */
  final List<LiveMount> mounts(Installation driver) throws FsException {
    Subject found = Subject.find(driver.api, List.of(subject));
    List<LiveMount> mounts = new ArrayList<>();
    for (String name : found.claims()) {
      if (driver.api.persistentVolumeClaims().withName(name).get()
              instanceof PersistentVolumeClaim claim
          && claim.getSpec().getVolumeName() instanceof String volume) {
        mounts.addAll(LiveMount.of(driver, volume, Pods.name(claim), found.pods()));
      }
    }
    mounts.removeIf(mount ->
        (found.isPod() && mount.users().isEmpty())
            || !(node.isEmpty() || node.equals(mount.node())));
    if (mounts.isEmpty()) {
      throw new FsException(
          Errno.ENOENT,
          subject
              + " has no mount"
              + (node.isEmpty() ? "" : " on " + node)
              + "; a running pod must use the volume");
    }
    return mounts;
  }

  final int follow(Installation driver, String... arguments)
      throws FsException, InterruptedException {
    List<LiveMount> mounts = mounts(driver);
    if (mounts.size() > 1) {
      throw new FsException(
          Errno.EINVAL,
          mounts.stream()
              .map(mount -> mount.claim() + " on " + mount.node())
              .collect(
                  Collectors.joining(
                      ", ", subject + " has several mounts (", "); name a PVC, and give --node")));
    }
    LiveMount mount = mounts.getFirst();
    mount.run(
        Stream.concat(Stream.of(arguments), Stream.of(mount.path())).toList(),
        standardOutput(),
        Shell.NO_LIMIT);
    return 0;
  }

  /** Unlike {@code System.out}, it fails when its reader has gone, which ends the command. */
  private static OutputStream standardOutput() {
    return new FileOutputStream(FileDescriptor.out);
  }

  @Command(
      name = "stats",
      description = "Show a mount's load, a line each second.",
      footer = "  kubectl jfs stats pod/web-0 --count 10")
  static final class Stats extends MountCommands {
    @Option(
        names = {"-c", "--count"},
        paramLabel = "N",
        description = "Stop after so many lines.")
    long count;

    @Override
    int run(Installation driver) throws FsException, InterruptedException {
      return follow(driver, "stats", "--schema=tufmco", "--verbosity=1", "--count=" + count);
    }
  }

  @Command(
      name = "accesslog",
      description = "Print each operation of a mount as it is answered.",
      footer = "  kubectl jfs accesslog pvc/data --node worker-3")
  static final class AccessLog extends MountCommands {
    @Override
    int run(Installation driver) throws FsException, InterruptedException {
      return follow(driver, "profile", "--raw");
    }
  }

  @Command(
      name = "warmup",
      description = "Fill the cache of every mount of a PVC.",
      footer = "  kubectl jfs warmup pvc/datasets train/2024")
  static final class Warmup extends MountCommands {
    @Parameters(
        index = "1..*",
        paramLabel = "PATH",
        description = "From the volume's root. Default: all of it.")
    List<String> paths = List.of("/");

    @Option(names = "--check", description = "Only report how much is cached.")
    boolean check;

    @Override
    int run(Installation driver) throws FsException, InterruptedException {
      for (LiveMount mount : mounts(driver)) {
        List<String> arguments = new ArrayList<>(List.of("warmup", "--check=" + check));
        for (String path : paths) {
          arguments.add(mount.path() + VolumePath.parse(path));
        }
        out().println(mount.claim() + " on " + mount.node());
        out().flush();
        mount.run(arguments, standardOutput(), Shell.NO_LIMIT);
      }
      return 0;
    }
  }
}
