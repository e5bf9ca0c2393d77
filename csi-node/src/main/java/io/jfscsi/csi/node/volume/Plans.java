package io.jfscsi.csi.node.volume;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.node.pod.Launch;
import io.jfscsi.csi.node.pod.Surroundings;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a volume's client should be started with, by the latest request and ConfigMap. */
final class Plans {
  private static final Logger LOG = LoggerFactory.getLogger(Plans.class);
  private static final Duration RETRY_REJECTED = Duration.ofMinutes(5);

  private final NodeVolume volume;
  private final NodeContext node;
  private @Nullable Surroundings surroundings;
  private SavedVolumes.@Nullable Saved saved;
  private @Nullable Launch rejected;
  private Deadline rejectedUntil = Deadline.now();
  private Set<String> told = Set.of();

  Plans(NodeVolume volume, NodeContext node, SavedVolumes.@Nullable Saved saved) {
    this.volume = volume;
    this.node = node;
    this.saved = saved;
    surroundings = saved == null ? null : saved.surroundings();
  }

  /** Reads the PVC and the node again. If the API server fails, what was read before will do. */
  Surroundings lookAround() throws FsException {
    try {
      surroundings = Surroundings.fetch(node.api(), node.planner().nodeName(), volume.name);
    } catch (KubernetesClientException e) {
      if (surroundings == null) {
        throw new FsException(Errno.EIO, "the Kubernetes API failed: " + e.getMessage());
      }
      LOG.warn("Could not read the PVC of {}: {}", volume.name, e.getMessage());
    }
    return surroundings;
  }

  Launch latest() throws FsException {
    return node.planner()
        .plan(
            volume.request(),
            surroundings == null ? lookAround() : surroundings,
            node.config().current());
  }

  /**
   * The latest launch if it can relieve the running one, or else that one. Users hear once why not.
   */
  Launch successorOf(Launch running) {
    Set<String> news = new LinkedHashSet<>();
    Launch next = running;
    try {
      Launch latest = latest();
      latest.notices().stream()
          .filter(notice -> !running.notices().contains(notice))
          .forEach(news::add);
      if (!latest.shape().equals(running.shape())) {
        news.add(
            "the volume's file system, directory, kernel flags or writeback cache has changed; that takes effect once no pod on this node uses it");
      } else if (!latest.equals(rejected) || rejectedUntil.hasPassed()) {
        next = latest;
      }
    } catch (FsException e) {
      news.add(e.getMessage() + "; the mount keeps its earlier settings");
    }
    news.stream()
        .filter(message -> !told.contains(message))
        .forEach(message -> volume.warn("SettingIgnored", message));
    told = news;
    return next;
  }

  void reject(Launch failed) {
    rejected = failed;
    rejectedUntil = Deadline.after(RETRY_REJECTED);
  }

  void save(Launch running) throws IOException {
    Map<String, ObjectReference> pods = new HashMap<>();
    for (Target target : volume.targets()) {
      if (target.pod() != null) {
        pods.put(target.path().toString(), target.pod());
      }
    }
    var now =
        new SavedVolumes.Saved(
            volume.request(), Objects.requireNonNull(surroundings), running, pods);
    if (!now.equals(saved)) {
      node.saved().save(now);
      saved = now;
    }
  }
}
