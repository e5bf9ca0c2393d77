package io.jfscsi.mount.process;

import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.linux.FuseMounts;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.MountTable;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.options.FuseOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A mount of this process's own, under a supervisor: {@code jfs mount}, and a sidecar. */
public final class OwnMount implements LocalMount {
  private static final Logger LOG = LoggerFactory.getLogger(OwnMount.class);

  private static final List<String> KERNEL_SWITCHES =
      List.of("noexec:exec", "sync:async", "dirsync:", "noatime:atime", "nodiratime:");

  private final Supervisor supervisor;
  private final Path point;
  private final ExitOnSignal exit = new ExitOnSignal();
  private String device = "";

  /**
   * @param point absolute, and free of symlinks
   */
  public OwnMount(Supervisor supervisor, Path point) {
    this.supervisor = supervisor;
    this.point = point;
  }

  @Override
  public void start(ClientSettings settings, ClientFlags flags) throws FsException, IOException {
    String name;
    try {
      name = supervisor.prepare(settings);
      if (MountTable.at(point) == null) {
        Files.createDirectories(point);
      }
      supervisor.hold(
          FuseMounts.mount(point, "JuiceFS:" + name, kernelOptions(flags)),
          SharedState.createDescriptor());
    } catch (FsException | IOException e) {
      supervisor.stop();
      throw e;
    }
    MountTable.Mount mount = MountTable.at(point);
    device = mount == null ? "" : mount.device();
    try {
      supervisor.serve();
    } catch (FsException e) {
      detach();
      throw e;
    }
    try {
      if (mount != null) {
        FuseMounts.widenReadahead(mount);
      }
    } catch (IOException e) {
      LOG.debug("the kernel's readahead stays as it is: {}", e.toString());
    }
    LOG.info("{} is ready at {}", name, point);
  }

  static List<String> kernelOptions(ClientFlags flags) {
    FuseOptions given = flags.fuse().options();
    var options = new ArrayList<>(given.kernelValues());
    if (flags.readOnly()) {
      options.add("ro");
    }
    if (flags.fuse().allSquash() == null) {
      options.add("default_permissions");
    }
    if (given.allowOther() || Libc.GETEUID.call() == 0) {
      options.add("allow_other");
    }
    if (!given.has("suid", "nosuid")) {
      options.add("nosuid");
    }
    if (!given.has("dev", "nodev")) {
      options.add("nodev");
    }
    for (String pair : KERNEL_SWITCHES) {
      String[] names = pair.split(":", -1);
      if (given.has(names[0], names[1])) {
        options.add(names[0]);
      }
    }
    return options;
  }

  @Override
  public void await(Runnable lastStep) throws FsException {
    exit.install(this::detach, this::finish);
    FsException failure = supervisor.ended().join();
    detach();
    lastStep.run();
    exit.ended(failure == null);
    if (failure != null) {
      throw failure;
    }
  }

  private void finish() {
    try {
      supervisor.finish();
    } catch (FsException e) {
      LOG.warn("{}", e.getMessage());
    }
  }

  /** Device numbers are used again, so a mount counts as ours only while our connection lives. */
  private synchronized void detach() {
    try {
      if (FuseMounts.isConnected(supervisor.held()[0])
          && MountTable.at(point) instanceof MountTable.Mount top
          && top.device().equals(device)) {
        FuseMounts.unmount(point, true);
      }
    } catch (IOException e) {
      LOG.warn("{}", e.getMessage());
    }
  }
}
