package io.jfscsi.csi.node.pod;

import static java.net.HttpURLConnection.HTTP_CONFLICT;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.csi.common.client.MountPodMarks;
import io.jfscsi.csi.common.kube.Kube;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This node's mount pods, under one watch. One of ours that nobody follows is deleted. */
public final class MountPods implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(MountPods.class);
  private static final String UPSTREAM_FINALIZER = "juicefs.com/finalizer";
  private static final long EXIT_SECONDS = 30;
  // Replays the watch's cache without asking the API server, so that a failed deletion is repeated.
  private static final long RESYNC_MILLIS = 60_000;

  /** Hears of each change to one pod. */
  public interface Follower {
    void changed(Pod pod, boolean removed);
  }

  private final KubernetesClient api;
  private final String namespace;
  private final String driverName;
  private final SharedIndexInformer<Pod> informer;
  private final Map<String, Follower> followers = new ConcurrentHashMap<>();

  public MountPods(KubernetesClient api, LaunchPlanner planner) {
    this.api = api;
    namespace = planner.namespace();
    driverName = planner.driverName();
    informer =
        api.pods()
            .inNamespace(namespace)
            .withLabel(MountPodMarks.NAME_LABEL, MountPodMarks.NAME)
            .withField("spec.nodeName", planner.nodeName())
            .runnableInformer(RESYNC_MILLIS);
  }

  /** Call this once the pods of an earlier run have their followers. */
  public void watch() {
    informer
        .addEventHandler(
            new ResourceEventHandler<>() {
              @Override
              public void onAdd(Pod pod) {
                changed(pod, false);
              }

              @Override
              public void onUpdate(Pod before, Pod pod) {
                changed(pod, false);
              }

              @Override
              public void onDelete(Pod pod, boolean stateUnknown) {
                changed(pod, true);
              }
            })
        .run();
  }

  public boolean isWatching() {
    return informer.isRunning();
  }

  public void follow(String name, Follower follower) {
    followers.put(name, follower);
  }

  public void create(Pod pod) throws FsException {
    try {
      api.pods().resource(pod).create();
    } catch (KubernetesClientException e) {
      // The name is new, so a conflict is our own request, repeated after a lost reply.
      if (e.getCode() != HTTP_CONFLICT) {
        throw new FsException(Errno.EIO, "the mount pod could not be created: " + Kube.describe(e));
      }
    }
  }

  /**
   * Stops following the pod and deletes it. Unless it is in the way, its client gets time to close.
   */
  public void delete(String name, boolean inTheWay) {
    followers.remove(name);
    try {
      named(name).withGracePeriod(inTheWay ? 1 : EXIT_SECONDS).delete();
    } catch (KubernetesClientException e) {
      LOG.warn("Could not delete the mount pod {}: {}", name, e.getMessage());
    }
  }

  /** The volumes that the driver's mount pods serve, each with its node. */
  public static List<String> inUse(KubernetesClient api, String namespace, String driverName) {
    return api
        .pods()
        .inNamespace(namespace)
        .withLabel(MountPodMarks.NAME_LABEL, MountPodMarks.NAME)
        .list()
        .getItems()
        .stream()
        .filter(pod -> isLiveAndOf(driverName, pod))
        .map(pod ->
            pod.getMetadata().getAnnotations().get(MountPodMarks.VOLUME_ANNOTATION)
                + " on "
                + pod.getSpec().getNodeName())
        .toList();
  }

  private static boolean isLiveAndOf(String driverName, Pod pod) {
    return !pod.isMarkedForDeletion()
        && driverName.equals(
            pod.getMetadata().getAnnotations().get(MountPodMarks.DRIVER_ANNOTATION));
  }

  /** The pods that JuiceFS's own driver left here. */
  List<Pod> upstreams() {
    return informer.getStore().list().stream()
        .filter(
            pod -> !pod.getMetadata().getAnnotations().containsKey(MountPodMarks.VOLUME_ANNOTATION))
        .toList();
  }

  void deleteUpstream(Pod pod) {
    PodResource resource = named(pod.getMetadata().getName());
    if (pod.hasFinalizer(UPSTREAM_FINALIZER)) {
      resource.patch(
          PatchContext.of(PatchType.STRATEGIC_MERGE),
          "{\"metadata\":{\"$deleteFromPrimitiveList/finalizers\":[\""
              + UPSTREAM_FINALIZER
              + "\"]}}");
    }
    resource.delete();
  }

  private PodResource named(String name) {
    return api.pods().inNamespace(namespace).withName(name);
  }

  private void changed(Pod pod, boolean removed) {
    String name = pod.getMetadata().getName();
    Follower follower = followers.get(name);
    if (follower != null) {
      follower.changed(pod, removed);
    } else if (!removed && isLiveAndOf(driverName, pod)) {
      delete(name, false);
    }
  }

  @Override
  public void close() {
    informer.close();
  }
}
