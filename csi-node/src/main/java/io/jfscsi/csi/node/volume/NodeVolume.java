package io.jfscsi.csi.node.volume;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.linux.MountTable;
import io.jfscsi.csi.node.host.Binds;
import io.jfscsi.csi.node.pod.VolumeRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Who uses a volume on this node. CSI calls change that, and the volume's {@link Keeper} follows.
 */
final class NodeVolume {
  private static final Logger LOG = LoggerFactory.getLogger(NodeVolume.class);
  // Kubelet gives a call two minutes, and waits as long at most before the next.
  private static final Duration CALL_BUDGET = Duration.ofSeconds(100);
  private static final Duration RETRY_WINDOW = Duration.ofSeconds(150);
  private static final int MAX_PODS_TOLD = 20;

  final Monitor monitor = new Monitor();
  final String name;
  final Path point;

  private final NodeContext node;
  private final AtomicBoolean full = new AtomicBoolean();

  // All guarded by the monitor.
  private final Map<Path, Target> targets = new LinkedHashMap<>();
  private final Set<AtomicReference<@Nullable FsException>> waiters = new HashSet<>();
  private VolumeRequest request;
  private List<String> notices = List.of();
  private Deadline retryExpectedUntil = Deadline.now();
  private boolean requestRenewed = true;
  private boolean mounted;
  private boolean served;
  private boolean settled;
  private boolean ended;

  NodeVolume(VolumeRequest request, NodeContext node) {
    this.request = request;
    this.node = node;
    name = request.name();
    point = node.mountDirectory().resolve(name);
  }

  /** Returns false if the volume has just left the node, and a new one must be made. */
  boolean publish(VolumeRequest latest, Target target)
      throws FsException, IOException, InterruptedException {
    var failure = new AtomicReference<@Nullable FsException>();
    List<String> toTell;
    synchronized (monitor) {
      if (ended) {
        return false;
      }
      waiters.add(failure);
      retryExpectedUntil = Deadline.now();
      renew(latest);
      try {
        if (!monitor.await(() -> mounted || failure.get() != null, Deadline.after(CALL_BUDGET))) {
          expectPublish();
          throw new FsException(
              Errno.EAGAIN,
              "the mount pod of %s is still starting; see 'kubectl -n %s describe pods -l app.kubernetes.io/name=juicefs-mount'"
                  .formatted(name, node.planner().namespace()));
        }
        FsException cause = failure.get();
        if (cause != null) {
          throw cause;
        }
        Binds.bind(point, target.path(), target.readOnly());
        use(target);
        toTell = notices;
      } finally {
        waiters.remove(failure);
        monitor.announce();
      }
    }
    toTell.forEach(notice -> warn(target, "SettingIgnored", notice));
    return true;
  }

  /** Keeps the volume wanted for a publish that is about to come, or to come again. */
  void expectPublish() {
    monitor.change(() -> retryExpectedUntil = Deadline.after(RETRY_WINDOW));
  }

  void noteFull(boolean now) {
    if (now && !full.getAndSet(true)) {
      warn(
          "VolumeFull",
          "the volume " + name + " is full; delete files, or raise the PVC's storage request");
    }
    full.set(now);
  }

  /** Notes a bind that is in place. */
  void use(Target target) {
    monitor.change(() -> {
      targets.put(target.path(), target);
      settled = false;
    });
  }

  void renew(VolumeRequest latest) {
    monitor.change(() -> {
      request = latest;
      requestRenewed = true;
    });
  }

  /** The last one returns only when all that was written has reached the object store. */
  void unpublish(Path target) throws FsException, IOException, InterruptedException {
    synchronized (monitor) {
      Binds.remove(target);
      targets.remove(target);
      monitor.announce();
      if (!monitor.await(() -> isWanted() || settled || ended, Deadline.after(CALL_BUDGET))) {
        throw new FsException(
            Errno.EAGAIN,
            "the mount of "
                + name
                + " is still uploading what was written; check that the object store answers");
      }
    }
  }

  VolumeRequest request() {
    synchronized (monitor) {
      return request;
    }
  }

  /** Whether kubelet has published since this was last asked. */
  boolean takeRenewal() {
    synchronized (monitor) {
      boolean renewed = requestRenewed;
      requestRenewed = false;
      return renewed;
    }
  }

  List<Target> targets() {
    synchronized (monitor) {
      return List.copyOf(targets.values());
    }
  }

  boolean isWanted() {
    synchronized (monitor) {
      return !targets.isEmpty() || !waiters.isEmpty() || !retryExpectedUntil.hasPassed();
    }
  }

  boolean hasWaiters() {
    synchronized (monitor) {
      return !waiters.isEmpty();
    }
  }

  /** When {@link #isWanted} may change without an announcement. */
  Deadline wantedUntil() {
    synchronized (monitor) {
      return retryExpectedUntil.hasPassed() ? Deadline.never() : retryExpectedUntil;
    }
  }

  boolean isServed() {
    synchronized (monitor) {
      return served;
    }
  }

  void setServed(boolean now) {
    synchronized (monitor) {
      served = now;
    }
  }

  /** Whether all has been uploaded since the last user left. */
  boolean isSettled() {
    synchronized (monitor) {
      return settled;
    }
  }

  void settle() {
    monitor.change(() -> settled = !isWanted());
  }

  /** Lets publishes bind, and moves the binds of a lost mount to the new one. */
  void open(List<String> ignoredSettings) throws IOException {
    synchronized (monitor) {
      mounted = true;
      served = true;
      notices = ignoredSettings;
      monitor.announce();
      List<MountTable.Mount> table = MountTable.read();
      Set<String> devices = MountTable.devicesAt(point, table);
      for (Target target : targets.values()) {
        if (table.stream()
            .noneMatch(
                mount -> mount.point().equals(target.path()) && devices.contains(mount.device()))) {
          Binds.bind(point, target.path(), target.readOnly());
        }
      }
    }
  }

  void close() {
    monitor.change(() -> {
      mounted = false;
      served = false;
    });
  }

  /** Stops publishes from binding, unless one came first. */
  boolean closeIfUnwanted() {
    synchronized (monitor) {
      if (isWanted() || !settled) {
        return false;
      }
      close();
      return true;
    }
  }

  /** Fails the publishes that wait for the mount. */
  void refuse(FsException cause) {
    monitor.change(() -> {
      waiters.forEach(waiter -> waiter.set(cause));
      waiters.clear();
      retryExpectedUntil = Deadline.now();
    });
  }

  boolean endIfUnwanted(Runnable forget) {
    synchronized (monitor) {
      if (!isWanted()) {
        forget.run();
        ended = true;
        monitor.announce();
      }
      return ended;
    }
  }

  void inform(String reason, String message) {
    LOG.info("{}: {}", name, message);
    pods().forEach(pod -> node.events().normal(pod, reason, message));
  }

  void warn(String reason, String message) {
    LOG.warn("{}: {}", name, message);
    pods().forEach(pod -> node.events().warning(pod, reason, message));
  }

  void warn(Target target, String reason, String message) {
    if (target.pod() != null) {
      node.events().warning(target.pod(), reason, message);
    }
  }

  private Stream<ObjectReference> pods() {
    return targets().stream().map(Target::pod).filter(Objects::nonNull).limit(MAX_PODS_TOLD);
  }
}
