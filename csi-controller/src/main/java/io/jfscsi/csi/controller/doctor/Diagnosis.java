package io.jfscsi.csi.controller.doctor;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.console.Table;
import io.jfscsi.core.metrics.MountStats;
import io.jfscsi.csi.common.kube.Kube;
import io.jfscsi.csi.common.settings.Credentials;
import io.jfscsi.csi.controller.claims.ClaimedVolume;
import io.jfscsi.csi.controller.cluster.Pods;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows a pod or PVC to its PV, Secret, clients, engine and store. */
final class Diagnosis {
  private static final String SERVERLESS_LABEL = "juicefs.com/enable-serverless-injection";
  private static final int MOST_EVENTS = 3;
  private static final Duration OLD_UPLOAD = Duration.ofMinutes(15);

  private final Installation driver;
  private final KubernetesClient api;
  private final List<Finding> findings = new ArrayList<>();

  private interface Step {
    void take() throws FsException, InterruptedException;
  }

  private Diagnosis(Installation driver) {
    this.driver = driver;
    this.api = driver.api;
  }

  /** Without a subject, only the driver is checked. */
  static List<Finding> of(Installation driver, @Nullable Subject subject)
      throws InterruptedException {
    var diagnosis = new Diagnosis(driver);
    diagnosis.attempt("driver", () -> diagnosis.installation(subject == null));
    if (subject != null) {
      for (Pod pod : subject.pods()) {
        diagnosis.attempt("pod " + Pods.name(pod), () -> diagnosis.pod(pod));
      }
      for (String claim : subject.claims()) {
        diagnosis.attempt(
            "pvc " + subject.namespace() + "/" + claim, () -> diagnosis.claim(subject, claim));
      }
    }
    return diagnosis.findings;
  }

  /** A right that the user lacks hides one link, and says nothing against it. */
  private void attempt(String subject, Step step) throws InterruptedException {
    try {
      step.take();
    } catch (KubernetesClientException e) {
      if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
        throw e;
      }
      findings.add(Finding.warn(subject, "not checked: " + Kube.describe(e)));
    } catch (FsException e) {
      findings.add(
          e.errno() == Errno.EACCES
              ? Finding.warn(subject, "not checked: " + e.getMessage())
              : Finding.fail(subject, String.valueOf(e.getMessage())));
    }
  }

  private void installation(boolean withNodes) throws FsException {
    if (driver.namespace().isEmpty()) {
      throw new FsException(
          Errno.ENOENT,
          "jfs-csi is not installed as "
              + driver.driverName
              + "; install the chart, or give --driver-name");
    }
    readiness("controller", driver.controllers());
    if (withNodes && !driver.plugins().isEmpty()) {
      readiness("node plugin", driver.plugins());
    }
  }

  private void readiness(String subject, List<Pod> pods) {
    long ready = pods.stream().filter(Pods::isReady).count();
    String count = ready + " of " + pods.size() + " pods are ready";
    findings.add(ready > 0 ? Finding.ok(subject, count) : Finding.fail(subject, count));
    for (Pod pod : pods) {
      if (!Pods.isReady(pod)) {
        findings.add(
            Finding.warn(
                subject, Pods.name(pod) + " is not ready (" + Pods.state(pod) + "); see its log"));
      }
    }
  }

  private void pod(Pod pod) {
    String subject = "pod " + Pods.name(pod);
    String state =
        Pods.state(pod) + (Pods.node(pod).isEmpty() ? ", on no node yet" : " on " + Pods.node(pod));
    boolean pending = "Pending".equals(pod.getStatus().getPhase());
    findings.add(pending ? Finding.fail(subject, state) : Finding.ok(subject, state));
    warnings(subject, pod);
    if (Pods.claims(pod).isEmpty()) {
      findings.add(Finding.warn(subject, "it uses no PVC"));
    }
    // The webhook cannot say so: this label does not bring a pod before it.
    if (pending
        && api.namespaces().withName(pod.getMetadata().getNamespace()).get()
            instanceof Namespace own
        && own.getMetadata().getLabels().containsKey(SERVERLESS_LABEL)) {
      findings.add(
          Finding.warn(subject, "its namespace's label " + SERVERLESS_LABEL + " has no effect"));
    }
  }

  private void warnings(String subject, HasMetadata object) {
    api
        .v1()
        .events()
        .inNamespace(object.getMetadata().getNamespace())
        .withField("involvedObject.uid", object.getMetadata().getUid())
        .withField("type", "Warning")
        .list()
        .getItems()
        .stream()
        .filter(event -> !isOvercome(event, object))
        .sorted(Comparator.comparing(Diagnosis::timeOf).reversed())
        .limit(MOST_EVENTS)
        .forEach(event ->
            findings.add(
                Finding.warn(
                    subject, timeOf(event) + " " + event.getReason() + ": " + event.getMessage())));
  }

  /** Events outlive their causes by an hour, and most pods wait for their claim at first. */
  private static boolean isOvercome(Event event, HasMetadata object) {
    return switch (object) {
      case Pod pod when "FailedScheduling".equals(event.getReason()) -> !Pods.node(pod).isEmpty();
      case PersistentVolumeClaim claim when "ProvisioningFailed".equals(event.getReason()) ->
          "Bound".equals(claim.getStatus().getPhase());
      default -> false;
    };
  }

  private static String timeOf(Event event) {
    return Objects.requireNonNullElse(
        event.getLastTimestamp(), event.getMetadata().getCreationTimestamp());
  }

  private void claim(Subject subject, String name) throws FsException, InterruptedException {
    PersistentVolumeClaim claim =
        api.persistentVolumeClaims().inNamespace(subject.namespace()).withName(name).get();
    if (claim == null) {
      throw new FsException(Errno.ENOENT, "it does not exist; create it");
    }
    String label = "pvc " + Pods.name(claim);
    String phase = claim.getStatus().getPhase();
    String volumeName = Objects.requireNonNullElse(claim.getSpec().getVolumeName(), "");
    boolean bound = "Bound".equals(phase);
    findings.add(bound ? Finding.ok(label, "Bound to " + volumeName) : Finding.fail(label, phase));
    warnings(label, claim);
    ClaimedVolume volume = ClaimedVolume.of(api, driver.driverName, claim).orElse(null);
    if (volume == null) {
      findings.add(Finding.ok(label, "it belongs to another driver"));
      return;
    }
    List<LiveMount> mounts = new ArrayList<>();
    if (bound) {
      String options = volume.settings().options().toString();
      findings.add(
          Finding.ok(
              "pv " + volumeName,
              "directory "
                  + volume.settings().directory()
                  + (options.isEmpty() ? "" : ", options " + options)));
      volume
          .settings()
          .notices()
          .forEach(notice -> findings.add(Finding.warn("pv " + volumeName, notice)));
      attempt(
          "mount",
          () -> {
            mounts.addAll(LiveMount.of(driver, volumeName, Pods.name(claim), subject.pods()));
            mounts.removeIf(mount -> subject.isPod() && mount.users().isEmpty());
            unserved(subject.pods(), mounts);
          });
    }
    for (LiveMount mount : mounts) {
      attempt("mount on " + mount.node(), () -> mount(mount));
    }
    attempt("secret " + volume.secret(), () -> backEnds(volume, bound, mounts));
  }

  private void unserved(List<Pod> pods, List<LiveMount> mounts) {
    pods.stream()
        .filter(pod ->
            !Pods.hasEnded(pod) && mounts.stream().noneMatch(mount -> mount.users().contains(pod)))
        .map(Pods::node)
        .filter(node -> !node.isEmpty())
        .distinct()
        .forEach(node ->
            findings.add(
                Finding.fail(
                    "mount on " + node,
                    driver.pluginOn(node).filter(Pods::isReady).isPresent()
                        ? "there is no mount pod; the pod's events say why"
                        : "no node plugin is ready there; check the DaemonSet jfs-csi-node")));
  }

  private void mount(LiveMount mount) throws FsException, InterruptedException {
    String subject = "mount on " + mount.node();
    Pod client = mount.client();
    if (!mount.users().contains(client) && !"Running".equals(client.getStatus().getPhase())) {
      findings.add(
          Finding.fail(subject, Pods.name(client) + " does not run (" + Pods.state(client) + ")"));
      warnings(subject, client);
      return;
    }
    MountStats stats = mount.stats();
    findings.add(
        Finding.ok(
            subject,
            "%s answers; %s cached, %s to upload"
                .formatted(
                    Pods.name(client),
                    Table.size((long) stats.get("blockcache_bytes")),
                    Table.size(MountsCommand.pendingBytes(stats)))));
    if (stats.get("object_request_errors") > 0) {
      findings.add(
          Finding.warn(
              subject,
              (long) stats.get("object_request_errors")
                  + " requests to the store have failed; see the client's log"));
    }
    Duration oldest = Duration.ofSeconds((long) stats.get("staging_oldest_seconds"));
    if (oldest.compareTo(OLD_UPLOAD) > 0) {
      findings.add(
          Finding.warn(
              subject,
              "a block has waited "
                  + oldest.toMinutes()
                  + " minutes for its upload; keep this node's cache until it is sent"));
    }
  }

  private void backEnds(ClaimedVolume volume, boolean bound, List<LiveMount> mounts)
      throws FsException, InterruptedException {
    Credentials credentials = volume.secret().credentials(api);
    findings.add(Finding.ok("secret " + volume.secret(), "file system " + credentials.name()));

    // A mount pod is used only for its files and identity: a second process may not fit its limit.
    boolean needsClient =
        !credentials.configs().isEmpty() || volume.settings().serviceAccount() != null;
    Optional<Pod> site =
        Stream.concat(
                mounts.stream()
                    .map(LiveMount::client)
                    .filter(pod -> needsClient && driver.mountPods().contains(pod)),
                driver.controllers().stream())
            .filter(Pods::isReady)
            .findFirst();
    attempt(
        "engine and store",
        () -> {
          Pod pod =
              site.orElseThrow(
                  () -> new FsException(Errno.EACCES, "no pod of the driver is ready to try them"));
          var request =
              new Probe.Request(
                  credentials,
                  bound ? volume.settings().directory().toString() : "",
                  volume.settings().options().isReadOnly(),
                  driver.mountPods().contains(pod)
                      || Pods.flag(pod, "--trusted-secret").contains(volume.secret().toString()));
          findings.addAll(
              Probe.runIn(
                  new Shell(api, pod, pod.getSpec().getContainers().getFirst().getName()),
                  request));
        });
  }
}
