package io.jfscsi.csi.common.rpc;

import io.grpc.BindableService;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Serves Identity and one more CSI service on a Unix socket. Each call may block its thread. */
public final class CsiServer implements AutoCloseable {
  private static final int CALLS_PER_CONNECTION = 256;
  private static final int SHUTDOWN_SECONDS = 5;

  private final EventLoopGroup eventLoop =
      new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
  // Platform threads, because the node plugin blocks in system calls.
  private final ExecutorService workers =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("csi-", 0).daemon().factory());
  private final Server server;

  private CsiServer(Path socket, String driverName, BindableService service, CallMetrics metrics) {
    server =
        NettyServerBuilder.forAddress(UnixDomainSocketAddress.of(socket))
            .channelType(NioServerDomainSocketChannel.class)
            .withChildOption(ChannelOption.SO_KEEPALIVE, null)
            .bossEventLoopGroup(eventLoop)
            .workerEventLoopGroup(eventLoop)
            .maxConcurrentCallsPerConnection(CALLS_PER_CONNECTION)
            .executor(workers)
            .addService(new IdentityService(driverName))
            .addService(service)
            .intercept(metrics)
            .build();
  }

  /** Starts serving, in place of any socket that a predecessor left. */
  public static CsiServer start(
      Path socket, String driverName, BindableService service, PrometheusRegistry registry)
      throws IOException {
    Files.deleteIfExists(socket);
    var started = new CsiServer(socket, driverName, service, new CallMetrics(registry));
    try {
      started.server.start();
    } catch (IOException e) {
      started.close();
      throw e;
    }
    return started;
  }

  public boolean isServing() {
    return !server.isShutdown();
  }

  public void awaitTermination() throws InterruptedException {
    server.awaitTermination();
  }

  /** Lets running calls finish for a few seconds; the caller repeats any that are cut off. */
  @Override
  public void close() {
    try {
      server.shutdown().awaitTermination(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    server.shutdownNow();
    workers.shutdownNow();
    var _ = eventLoop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
  }
}
