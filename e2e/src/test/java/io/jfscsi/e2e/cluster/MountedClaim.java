package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.jfscsi.e2e.fixture.Command;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.awaitility.core.ThrowingRunnable;

/** What one node holds for a bound claim: its mount pods and its mounts. */
record MountedClaim(Sandbox box, String volume, String node) {
  static MountedClaim of(Sandbox box, String claim, String node) {
    return new MountedClaim(box, box.get("pvc/" + claim, ".spec.volumeName"), node);
  }

  static void eventually(ThrowingRunnable assertion) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(300))
        .pollInSameThread()
        .untilAsserted(assertion);
  }

  /** Waits for an event of the pod that holds all the phrases. */
  static void awaitEvent(Sandbox box, String pod, String... phrases) {
    eventually(() ->
        assertThat(
                box.kubectl(
                        "get",
                        "events",
                        "--field-selector=involvedObject.name=" + pod,
                        "-o",
                        "custom-columns=:reason,:message")
                    .output()
                    .lines())
            .anySatisfy(event -> assertThat(event).contains(phrases)));
  }

  Command kubectl(Object... arguments) {
    return box.cluster().kubectl("--namespace", Driver.NAMESPACE, arguments);
  }

  List<String> mountPods() {
    return pods("volume-id=" + volume);
  }

  String plugin() {
    return pods("app.kubernetes.io/component=node").getFirst();
  }

  /** Waits until there is exactly one. */
  String mountPod() {
    return successorOf("");
  }

  String successorOf(String predecessor) {
    var found = new AtomicReference<String>();
    eventually(() -> {
      List<String> pods = mountPods();
      assertThat(pods).hasSize(1).doesNotContain(predecessor);
      found.set(pods.getFirst());
    });
    return found.get();
  }

  String get(String pod, String jsonPath) {
    return kubectl("get", pod, "-o", "jsonpath={" + jsonPath + "}").output();
  }

  /** The node's lines of mountinfo for the volume. */
  List<String> mounts() {
    return box.cluster()
        .onNode(node, "cat", "/proc/self/mountinfo")
        .output()
        .lines()
        .filter(line -> line.contains(" jfs-csi:" + volume + " "))
        .toList();
  }

  /** Sends a signal to every process of a pod's first container. */
  void signal(String pod, String signal) {
    box.cluster().signal(node, get(pod, ".status.containerStatuses[0].containerID"), signal);
  }

  /** Kills the process that serves the mount, and leaves its supervisor. */
  void killWorker(String pod) {
    kubectl("exec", pod, "--", "sh", "-ec", "kill -KILL $(cat /proc/1/task/*/children)").output();
  }

  /** Fills the container's memory until the kernel has killed the client's processes. */
  void exhaustMemory(String pod) {
    String hold = "{\"metadata\": {\"finalizers\": %s}}";
    kubectl("patch", pod, "--type=merge", "-p", hold.formatted("[\"example.com/see-status\"]"))
        .output();
    try {
      kubectl(
              "exec",
              pod,
              "--",
              "sh",
              "-c",
              "for p in 1 $(cat /proc/1/task/*/children); do echo 1000 >/proc/$p/oom_score_adj; done; while :; do tail /dev/zero; done")
          .run();
      eventually(() ->
          assertThat(get(pod, ".status.containerStatuses[0].state.terminated.reason"))
              .isEqualTo("OOMKilled"));
    } finally {
      kubectl("patch", pod, "--type=merge", "-p", hold.formatted("null")).output();
    }
  }

  /** Makes kubelet publish the pod's volumes again now, as it does every minute. */
  void republish(String pod) {
    box.kubectl("annotate", "--overwrite", "pod", pod, "republish=" + System.nanoTime()).output();
  }

  void awaitNothingLeft() {
    eventually(() -> {
      assertThat(mountPods()).isEmpty();
      assertThat(mounts()).isEmpty();
      assertThat(
              box.cluster()
                  .onNode(
                      node,
                      "find",
                      "/run/jfs-csi",
                      "/var/lib/juicefs/volume",
                      "-maxdepth",
                      "3",
                      "-name",
                      volume)
                  .run()
                  .out())
          .isEmpty();
    });
  }

  private List<String> pods(String selector) {
    return kubectl(
            "get", "pods", "-l", selector, "--field-selector=spec.nodeName=" + node, "-o", "name")
        .output()
        .lines()
        .toList();
  }
}
