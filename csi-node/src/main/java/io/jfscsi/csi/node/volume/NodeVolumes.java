package io.jfscsi.csi.node.volume;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.linux.MountTable;
import io.jfscsi.csi.node.host.Binds;
import io.jfscsi.csi.node.host.FuseCalls;
import io.jfscsi.csi.node.host.FuseMount;
import io.jfscsi.csi.node.pod.VolumeRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The volumes on this node. The mount table says who uses them, so a restart loses nothing. */
public final class NodeVolumes {
  private static final Logger LOG = LoggerFactory.getLogger(NodeVolumes.class);

  private final NodeContext node;
  private final Map<String, NodeVolume> byName = new ConcurrentHashMap<>();

  /** Takes up the mounts of the plugin's last run. */
  public NodeVolumes(NodeContext node) throws IOException {
    this.node = node;
    node.metrics().observe(byName.values());
    List<MountTable.Mount> table = MountTable.read();
    for (SavedVolumes.Saved saved : node.saved().load()) {
      resume(saved, table);
    }
  }

  public void publish(VolumeRequest request, Target target)
      throws FsException, IOException, InterruptedException {
    MountTable.Mount present = MountTable.at(target.path());
    if (present != null && present.isJuiceFs()) {
      republish(request, target, present);
      return;
    }
    NodeVolume volume;
    do {
      volume = byName.computeIfAbsent(request.name(), _ -> create(request));
    } while (!volume.publish(request, target));
    if (target.group().isPresent() && !target.readOnly()) {
      try {
        node.calls().shareWithGroup(volume.point, target.group().getAsInt());
      } catch (IOException e) {
        volume.warn(
            target,
            "SettingIgnored",
            "fsGroup could not be applied to the volume's root: " + e.getMessage());
      }
    }
  }

  /** Whether the volume is in use, and not at this target. */
  public boolean isPublishedElsewhere(String name, Path target) {
    NodeVolume volume = byName.get(name);
    List<Path> paths =
        volume == null ? List.of() : volume.targets().stream().map(Target::path).toList();
    return !paths.isEmpty() && !paths.contains(target);
  }

  /** Also undoes the binds of JuiceFS's own driver. */
  public void unpublish(String name, Path target)
      throws FsException, IOException, InterruptedException {
    NodeVolume volume = byName.get(name);
    if (volume == null) {
      Binds.remove(target);
    } else {
      volume.unpublish(target);
    }
  }

  public FuseCalls.Space space(String name, Path target)
      throws FsException, IOException, InterruptedException {
    MountTable.Mount present = MountTable.at(target);
    if (present == null || !present.isJuiceFs()) {
      throw new FsException(Errno.ENOENT, "no volume is published at " + target);
    }
    NodeVolume volume = byName.get(name);
    if (volume == null || !FuseMount.belongsTo(name, present)) {
      return node.calls().space(target);
    }
    if (!volume.isServed()) {
      throw new IOException("no mount pod serves " + name + " at the moment");
    }
    FuseCalls.Space space = node.calls().space(volume.point);
    volume.noteFull(space.freeBytes() == 0 || space.freeInodes() == 0);
    return space;
  }

  /** Kubelet removes the directory of a publish that fails, so bad settings only make an event. */
  private void republish(VolumeRequest request, Target target, MountTable.Mount present)
      throws FsException {
    NodeVolume volume = byName.get(request.name());
    if (volume == null || !FuseMount.belongsTo(request.name(), present)) {
      return;
    }
    if (target.pod() == null && target.readOnly() && !present.options().contains("ro")) {
      throw new FsException(
          Errno.EEXIST, "the volume is already published writable at " + target.path());
    }
    volume.use(target);
    volume.renew(request);
  }

  private NodeVolume create(VolumeRequest request) {
    var volume = new NodeVolume(request, node);
    volume.expectPublish();
    keep(volume, new Keeper(volume, node, null, () -> forget(volume.name))::run);
    return volume;
  }

  private void resume(SavedVolumes.Saved saved, List<MountTable.Mount> table) throws IOException {
    var volume = new NodeVolume(saved.request(), node);
    for (MountTable.Mount mount : table) {
      // Kubelet's own binds of subpaths go before it unpublishes.
      if (FuseMount.belongsTo(volume.name, mount)
          && !mount.point().equals(volume.point)
          && VolumeRequest.nameOf(saved.request().handle(), mount.point()).equals(volume.name)) {
        volume.use(
            new Target(
                mount.point(),
                mount.options().contains("ro"),
                OptionalInt.empty(),
                saved.podsByTarget().get(mount.point().toString())));
      }
    }
    List<Client> clients =
        node.sockets().podsOf(volume.name).stream()
            .map(pod -> new Client(volume.name, pod, volume.monitor, node))
            .toList();
    byName.put(volume.name, volume);
    var keeper = new Keeper(volume, node, saved, () -> forget(volume.name));
    keep(volume, () -> keeper.resume(saved.running(), clients));
  }

  private static void keep(NodeVolume volume, Runnable keeper) {
    Thread.ofPlatform().name("volume-" + volume.name).daemon().start(keeper);
  }

  private void forget(String name) {
    try {
      node.saved().remove(name);
    } catch (IOException e) {
      LOG.warn("Could not remove the settings of {}: {}", name, e.toString());
    }
    node.sockets().removeVolume(name);
    byName.remove(name);
  }
}
