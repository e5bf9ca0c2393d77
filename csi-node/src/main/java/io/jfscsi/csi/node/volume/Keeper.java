package io.jfscsi.csi.node.volume;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.node.host.Binds;
import io.jfscsi.csi.node.pod.Launch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The thread that keeps one volume mounted and served for as long as it is wanted. */
final class Keeper {
  private static final Logger LOG = LoggerFactory.getLogger(Keeper.class);
  private static final Duration FIRST_RETRY = Duration.ofMillis(500);
  private static final Duration SLOWEST_RETRY = Duration.ofSeconds(15);
  private static final Duration START = Duration.ofMinutes(5);
  // A client that ends sooner has not ended the outage.
  private static final Duration PROVEN_AFTER = Duration.ofSeconds(10);

  private static final int PROBES_BEFORE_GIVING_UP = 5;

  /** Why a mount moves to a new pod. */
  enum Reason {
    CRASH("had ended"),
    DELETION("was deleted"),
    SILENCE("had stopped answering"),
    CHANGE("had an earlier image or settings");

    private final String ofPredecessor;

    Reason(String ofPredecessor) {
      this.ofPredecessor = ofPredecessor;
    }

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private final NodeVolume volume;
  private final NodeContext node;
  private final Plans plans;
  private final Runnable forget;
  private @Nullable ServedMount mount;
  private @Nullable Launch wanted;
  private int failures;
  private Deadline retryAt = Deadline.now();
  private Deadline provenAt = Deadline.now();
  private Deadline probeAt = Deadline.now();
  private @Nullable Deadline abortAt;
  private Deadline unmountAt = Deadline.now();

  Keeper(NodeVolume volume, NodeContext node, SavedVolumes.@Nullable Saved saved, Runnable forget) {
    this.volume = volume;
    this.node = node;
    this.forget = forget;
    plans = new Plans(volume, node, saved);
  }

  /** Goes on from where the plugin's last run stopped. */
  void resume(Launch running, List<Client> clients) {
    try {
      mount = ServedMount.recover(volume, node, running, clients);
      if (mount != null) {
        volume.open(running.notices());
      } else {
        Binds.remove(volume.point);
        lose("its mount pod ended while the node plugin was away");
      }
    } catch (IOException e) {
      LOG.error("Could not recover {}: {}", volume.name, e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    run();
  }

  void run() {
    try {
      while (mount != null || !volume.endIfUnwanted(forget)) {
        long seen = volume.monitor.changes();
        volume.monitor.await(() -> volume.monitor.changes() != seen, guardedStep());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Deadline guardedStep() throws InterruptedException {
    try {
      return step();
    } catch (IOException | RuntimeException e) {
      LOG.error("Could not look after {}", volume.name, e);
      volume.refuse(
          new FsException(Errno.EIO, "the node could not mount the volume: " + e.getMessage()));
      return backOff();
    }
  }

  /** Does what is due, and returns when to look again if nothing is announced. */
  private Deadline step() throws IOException, InterruptedException {
    if (mount == null) {
      return !volume.isWanted()
          ? Deadline.now()
          : volume.hasWaiters() || retryAt.hasPassed() ? mountAnew() : retryAt;
    }
    if (mount.client().isGone()) {
      return rescue(mount);
    }
    if (!volume.isWanted()) {
      return release(mount);
    }
    return isSilent() ? relieveSilent(mount) : keepCurrent(mount).orSooner(probeAt);
  }

  private boolean isSilent() {
    if (!probeAt.hasPassed()) {
      return false;
    }
    probeAt = Deadline.after(node.abortAfter().dividedBy(PROBES_BEFORE_GIVING_UP));
    return node.calls().probe(volume.point).compareTo(node.abortAfter()) >= 0;
  }

  /** It may only be waiting for the engine, so it stays until a successor has reached that. */
  private Deadline relieveSilent(ServedMount served) throws IOException, InterruptedException {
    Client client = served.client();
    volume.warn(
        "MountPodStuck",
        "the mount pod " + client.podName() + " has stopped answering, and is being replaced");
    return takeOver(served, served.launch(), Reason.SILENCE, Deadline.after(START), client::isGone)
        .orSooner(probeAt);
  }

  private Deadline mountAnew() throws IOException, InterruptedException {
    try {
      plans.lookAround();
      Launch launch = plans.latest();
      plans.save(launch);
      mount = ServedMount.create(volume, node, launch);
      wanted = launch;
      abortAt = null;
      failures = 0;
      volume.open(launch.notices());
    } catch (FsException e) {
      volume.refuse(e);
      if (!volume.targets().isEmpty()) {
        volume.warn("MountLost", String.valueOf(e.getMessage()));
      }
      backOff();
    }
    return Deadline.now();
  }

  /**
   * Applications wait meanwhile. What is known to work comes first, and the latest settings second.
   */
  private Deadline rescue(ServedMount orphan) throws IOException, InterruptedException {
    if (volume.isServed()) {
      volume.setServed(false);
      retryAt = Deadline.now();
      failures = 0;
      abortAt = provenAt.hasPassed() ? null : abortAt;
    }
    Deadline limit = abortAt == null ? Deadline.after(node.abortAfter()) : abortAt;
    abortAt = limit;
    if (limit.hasPassed() || volume.closeIfUnwanted()) {
      volume.close();
      mount = null;
      orphan.end();
      lose("no mount pod could serve it for " + node.abortAfter().toSeconds() + " s");
      return Deadline.now();
    }
    if (!retryAt.hasPassed()) {
      return retryAt;
    }
    Launch launch = failures % 2 == 0 ? orphan.launch() : plans.successorOf(orphan.launch());
    return takeOver(orphan, launch, Reason.CRASH, limit, () -> false);
  }

  private Deadline keepCurrent(ServedMount served) throws IOException, InterruptedException {
    Client client = served.client();

    if (!retryAt.hasPassed()) {
      return retryAt;
    }
    if (client.isLeaving()) {
      lookAround();
      Launch next = plans.successorOf(served.launch());
      return takeOver(
          served,
          next,
          Reason.DELETION,
          Deadline.after(START),
          () -> !volume.isWanted() || (client.isGone() && !next.equals(served.launch())));
    }
    if (volume.takeRenewal() || wanted == null) {
      wanted = plans.successorOf(served.launch());
    }
    if (wanted.startsSameClientAs(served.launch())) {
      served.amend(wanted);
      plans.save(wanted);
      return volume.wantedUntil();
    }
    if (!node.changeSlots().tryAcquire()) {
      return Deadline.after(FIRST_RETRY);
    }
    try {
      return takeOver(
          served,
          wanted,
          Reason.CHANGE,
          Deadline.after(START),
          () -> !volume.isWanted() || client.isGone());
    } finally {
      node.changeSlots().release();
    }
  }

  private void lookAround() {
    try {
      plans.lookAround();
    } catch (FsException e) {
      LOG.warn("{}: {}", volume.name, e.getMessage());
    }
  }

  private Deadline takeOver(
      ServedMount served, Launch next, Reason reason, Deadline deadline, BooleanSupplier pointless)
      throws IOException, InterruptedException {
    String predecessor = served.client().podName();
    if (volume.isServed() && provenAt.hasPassed()) {
      abortAt = null;
    }
    wanted = null;
    try {
      served.takeOver(next, deadline, pointless);
    } catch (FsException e) {
      if (pointless.getAsBoolean()) {
        return Deadline.now();
      }
      plans.reject(next);
      node.metrics().failedTakeOvers.inc();
      volume.warn(
          "TakeOverFailed",
          (served.client().isGone()
                  ? "I/O is paused until a mount pod starts: "
                  : "the mount stays with " + predecessor + ": ")
              + e.getMessage());
      return backOff();
    }
    failures = 0;
    provenAt = Deadline.after(PROVEN_AFTER);
    // The successor gets time to answer what its predecessor left unanswered.
    probeAt = Deadline.after(node.abortAfter());
    volume.setServed(true);
    plans.save(next);
    node.metrics().takeOvers.labelValues(reason.label()).inc();
    volume.inform(
        "TakenOver",
        "the mount pod %s took over from %s, which %s; open files are unaffected"
            .formatted(served.client().podName(), predecessor, reason.ofPredecessor));
    return Deadline.now();
  }

  private Deadline release(ServedMount served) throws IOException, InterruptedException {
    if (!volume.isSettled()) {
      if (!retryAt.hasPassed()) {
        return retryAt;
      }
      try {
        served.drain();
      } catch (FsException e) {
        LOG.warn("Could not drain {}: {}", volume.name, e.getMessage());
        if (served.launch().writeback() || served.client().isGone()) {
          return backOff();
        }
        // Without writeback, each close has already returned its own result.
        served.client().dismiss(true);
      }
      unmountAt = Deadline.after(Duration.ofMillis(served.launch().deleteDelayMillis()));
      volume.settle();
      return Deadline.now();
    }
    if (!unmountAt.hasPassed() && !served.client().isLeaving()) {
      return unmountAt;
    }
    if (volume.closeIfUnwanted()) {
      mount = null;
      served.end();
    }
    return Deadline.now();
  }

  private void lose(String why) {
    if (!volume.targets().isEmpty()) {
      node.metrics().aborts.inc();
      volume.warn(
          "MountLost",
          "the volume's mount was lost because "
              + why
              + "; restart the pod's containers to get a new one");
    }
  }

  private Deadline backOff() {
    Duration wait = FIRST_RETRY.multipliedBy(1L << Math.min(failures++, 10));
    retryAt = Deadline.after(wait.compareTo(SLOWEST_RETRY) < 0 ? wait : SLOWEST_RETRY);
    return retryAt;
  }
}
