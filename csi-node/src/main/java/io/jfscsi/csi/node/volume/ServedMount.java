package io.jfscsi.csi.node.volume;

import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.linux.MountTable;
import io.jfscsi.csi.node.host.FuseMount;
import io.jfscsi.csi.node.pod.Launch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A FUSE mount and the client that serves it, which another can relieve. One thread uses it. */
final class ServedMount {
  private static final Logger LOG = LoggerFactory.getLogger(ServedMount.class);
  private static final Duration START = Duration.ofMinutes(5);
  private static final Duration STOP = Duration.ofSeconds(10);
  private static final Duration SERVE = Duration.ofSeconds(90);
  private static final Duration EXIT = Duration.ofSeconds(30);

  private final NodeVolume volume;
  private final NodeContext node;
  private final FuseMount mount;
  private Client client;
  private Launch launch;

  private ServedMount(
      NodeVolume volume, NodeContext node, FuseMount mount, Client client, Launch launch) {
    this.volume = volume;
    this.node = node;
    this.mount = mount;
    this.client = client;
    this.launch = launch;
  }

  /** Mounts only once a client is prepared, so that bad settings leave nothing behind. */
  static ServedMount create(NodeVolume volume, NodeContext node, Launch launch)
      throws FsException, IOException, InterruptedException {
    Client client = prepared(volume, node, launch, Deadline.after(START), () -> !volume.isWanted());
    FuseMount mount = null;
    try {
      mount = FuseMount.create(volume.point, launch.shape().kernelFlags());
      serve(client, mount);
    } catch (FsException | IOException e) {
      client.dismiss(true);
      if (mount != null) {
        mount.abort();
      }
      throw e;
    }
    try {
      mount.widenReadahead();
    } catch (IOException e) {
      LOG.warn("Could not widen the readahead of {}: {}", volume.name, e.toString());
    }
    return new ServedMount(volume, node, mount, client, launch);
  }

  /**
   * Gets the descriptors back from the clients of the plugin's last run, if any still holds them.
   */
  static @Nullable ServedMount recover(
      NodeVolume volume, NodeContext node, Launch launch, List<Client> clients)
      throws IOException, InterruptedException {
    ServedMount found = null;
    boolean serving = false;
    boolean inPlace = MountTable.at(volume.point) != null;
    for (Client client : clients) {
      Client.Answer greeting = greetingOf(client, node);
      if (greeting != null && found == null && inPlace && greeting.descriptors().size() == 2) {
        found =
            new ServedMount(
                volume,
                node,
                FuseMount.adopt(volume.point, greeting.descriptors()),
                client,
                launch);
      } else if (greeting != null) {
        greeting.closeDescriptors();
      }
      if (found != null && !serving && greeting != null && greeting.type() == Signal.Type.SERVING) {
        found.client = client;
        serving = true;
      } else {
        client.dismiss(true);
      }
    }
    return found;
  }

  private static Client.@Nullable Answer greetingOf(Client client, NodeContext node)
      throws InterruptedException {
    try {
      return client.connect() ? client.receive(Deadline.after(node.abortAfter())) : null;
    } catch (FsException e) {
      LOG.warn("{}", e.getMessage());
      return null;
    }
  }

  Client client() {
    return client;
  }

  Launch launch() {
    return launch;
  }

  /** Moves the mount to a new pod. After a failure the old one serves on, if it can. */
  void takeOver(Launch next, Deadline deadline, BooleanSupplier pointless)
      throws FsException, IOException, InterruptedException {
    Client successor =
        prepared(volume, node, next.equals(launch) ? next.repeated() : next, deadline, pointless);
    stop();
    try {
      serve(successor, mount);
    } catch (FsException e) {
      successor.dismiss(true);
      resume();
      throw e;
    }
    client.dismiss(false);
    client = successor;
    launch = next;
  }

  /** Takes the parts of a launch that only the plugin reads. */
  void amend(Launch sameClient) {
    launch = sameClient;
  }

  /** Staged blocks exist nowhere else, so with writeback there is no deadline. */
  void drain() throws FsException, InterruptedException {
    client.send(Signal.of(Signal.Type.DRAIN));
    client.expect(
        Signal.Type.DRAINED,
        launch.writeback() ? Deadline.never() : Deadline.after(node.abortAfter()));
  }

  /** Unmounts. The client then closes its session and exits. */
  void end() throws IOException, InterruptedException {
    try {
      mount.abort();
      volume.monitor.await(client::isGone, Deadline.after(EXIT));
    } finally {
      client.dismiss(true);
    }
  }

  private void stop() throws InterruptedException {
    if (client.isGone()) {
      return;
    }
    try {
      client.send(Signal.of(Signal.Type.STOP));
      client.expect(Signal.Type.IDLE, Deadline.after(STOP), client::isGone);
    } catch (FsException e) {
      client.dismiss(true);
    }
  }

  private void resume() throws InterruptedException {
    if (client.isGone()) {
      return;
    }
    try {
      client.send(Signal.prepare(launch.repeated().settings()));
      client.expect(Signal.Type.PREPARED, Deadline.after(SERVE));
      serve(client, mount);
    } catch (FsException e) {
      client.dismiss(true);
    }
  }

  private static Client prepared(
      NodeVolume volume,
      NodeContext node,
      Launch launch,
      Deadline deadline,
      BooleanSupplier pointless)
      throws FsException, IOException, InterruptedException {
    var client = new Client(volume.name, node.planner().podName(volume.name), volume.monitor, node);
    try {
      client.start(launch, deadline, pointless);
      return client;
    } catch (FsException | IOException | RuntimeException e) {
      client.dismiss(true);
      throw e;
    }
  }

  private static void serve(Client client, FuseMount mount)
      throws FsException, InterruptedException {
    Deadline deadline = Deadline.after(SERVE);
    int[] descriptors = mount.descriptors();
    client.send(Signal.of(Signal.Type.SERVE), descriptors);
    if (descriptors.length == 1) {
      mount.hold(client.receive(deadline).descriptors());
    }
    client.expect(Signal.Type.SERVING, deadline);
  }
}
