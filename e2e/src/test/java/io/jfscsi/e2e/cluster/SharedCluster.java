package io.jfscsi.e2e.cluster;

import io.jfscsi.e2e.fixture.Checkout;
import java.io.IOException;
import java.util.Set;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/**
 * Gives tests one {@link Cluster} for the whole run, with {@code target/image.tar} loaded and the
 * {@link Driver} installed, and each test a {@link Sandbox} of its own. {@code JFS_CLUSTER=k3s}
 * chooses k3s instead of the lab.
 */
public final class SharedCluster implements ParameterResolver, TestExecutionExceptionHandler {
  private static final Namespace STORE = Namespace.create(SharedCluster.class);

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return Set.of(Cluster.class, Driver.class, Sandbox.class)
        .contains(parameter.getParameter().getType());
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    Driver driver = driver(context);
    if (type == Sandbox.class) {
      return context.getStore(STORE).getOrComputeIfAbsent(type, _ -> new Sandbox(driver.cluster()));
    }
    return type == Driver.class ? driver : driver.cluster();
  }

  @Override
  public void handleTestExecutionException(ExtensionContext context, Throwable failure)
      throws Throwable {
    Thread.interrupted(); // After a timeout, the commands below must still run.
    Sandbox sandbox = context.getStore(STORE).get(Sandbox.class, Sandbox.class);
    if (sandbox != null) {
      System.err.println(sandbox.kubectl("get", "events").run().text());
    }
    System.err.println(driver(context).diagnosis());
    throw failure;
  }

  private static Driver driver(ExtensionContext context) {
    ExtensionContext.Store run = context.getRoot().getStore(STORE);
    Cluster cluster = run.getOrComputeIfAbsent(Cluster.class, _ -> start(), Cluster.class);
    return run.getOrComputeIfAbsent(Driver.class, _ -> deploy(cluster), Driver.class);
  }

  private static Cluster start() {
    try {
      return "k3s".equals(System.getenv("JFS_CLUSTER")) ? new K3sCluster() : new LabCluster();
    } catch (IOException e) {
      throw new IllegalStateException("the cluster did not start", e);
    }
  }

  private static Driver deploy(Cluster cluster) {
    cluster.loadImage(Checkout.built("image.tar"));
    var driver = new Driver(cluster);
    driver.install();
    return driver;
  }
}
