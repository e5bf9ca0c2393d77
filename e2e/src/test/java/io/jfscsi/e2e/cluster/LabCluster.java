package io.jfscsi.e2e.cluster;

import io.jfscsi.e2e.fixture.Checkout;
import io.jfscsi.e2e.fixture.Command;
import java.nio.file.Path;

/** The cluster of {@code e2e/lab}. One that is already up is used, and left running. */
final class LabCluster implements Cluster {
  private static final String HUB = "10.77.0.1";

  private final boolean borrowed = lab("running").run().exitCode() == 0;

  LabCluster() {
    if (!borrowed) {
      lab("up").output();
    }
  }

  private static Command lab(Object... arguments) {
    return Command.of(Checkout.file("e2e/lab/cluster"), arguments);
  }

  @Override
  public Command run(Object... command) {
    return lab("run", command);
  }

  @Override
  public Command onNode(String node, Object... command) {
    return lab("node", NODES.indexOf(node) + 1, command);
  }

  @Override
  public void loadImage(Path archive) {
    lab("load", archive).output();
  }

  @Override
  public void powerOff(String node) {
    lab("off", NODES.indexOf(node) + 1).output();
  }

  @Override
  public void powerOn(String node) {
    lab("on", NODES.indexOf(node) + 1).output();
  }

  @Override
  public void restartKubelet(String node) {
    lab("kubelet", NODES.indexOf(node) + 1).output();
  }

  @Override
  public String redisAddress() {
    return HUB + ":6379";
  }

  @Override
  public String minioAddress() {
    return HUB + ":9000";
  }

  @Override
  public void close() {
    if (!borrowed) {
      lab("down").output();
    }
  }
}
