package io.jfscsi.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;

/**
 * A program in a pod that holds a lock and an open file, appends to it without syncing, and creates
 * and renames files. It counts outside the volume what was acknowledged, and stops at any error.
 */
record BusyApplication(Sandbox box, String pod) {
  private static final String SCRIPT =
      """
      exec 3>>/data/log 4>/data/lock
      flock -x 4
      n=0
      until [ -e /stop ]; do
        n=$((n + 1))
        echo $n >&3
        echo $n >/data/new
        mv /data/new /data/latest
        ls /data >/dev/null
        echo $n >>/acknowledged
        usleep 20000
      done
      exec 3>&-
      touch /finished
      """;

  static BusyApplication start(Sandbox box, String pod) {
    box.kubectl(
            "exec",
            "-i",
            pod,
            "--",
            "sh",
            "-c",
            "cat >/work; touch /acknowledged; sh -e /work >/errors 2>&1 </dev/null &")
        .input(SCRIPT)
        .output();
    var application = new BusyApplication(box, pod);
    application.awaitProgress();
    return application;
  }

  void awaitProgress() {
    int before = acknowledged();
    MountedClaim.eventually(() -> assertThat(acknowledged()).isGreaterThan(before + 2));
  }

  /** Checks the lock, stops the program and checks its files, all from a pod on another node. */
  void finishAndVerifyFrom(String reader) {
    assertThat(box.shell(reader, "flock -n /data/lock echo free || echo held").output())
        .isEqualTo("held");
    box.shell(pod, "touch /stop; until [ -e /finished ] || [ -s /errors ]; do usleep 20000; done")
        .output();
    int count = acknowledged();
    assertThat(box.shell(reader, "cat /data/log").output().lines())
        .containsExactlyElementsOf(
            IntStream.rangeClosed(1, count).mapToObj(Integer::toString).toList());
    assertThat(box.shell(reader, "cat /data/latest").output()).isEqualTo(Integer.toString(count));
  }

  private int acknowledged() {
    String answer = box.shell(pod, "cat /errors; wc -l </acknowledged").output();
    if (!answer.matches("\\d+")) {
      throw new IllegalStateException("the application failed: " + answer);
    }
    return Integer.parseInt(answer);
  }
}
