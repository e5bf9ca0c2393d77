package io.jfscsi.e2e.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * A loopback proxy that delivers what clients send a fixed time later, without slowing a stream.
 */
final class DelayLine implements AutoCloseable {
  private record Piece(byte[] bytes, long dueAt) {}

  private interface Copy {
    void run() throws IOException, InterruptedException;
  }

  private final ServerSocket listener = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());

  DelayLine(int targetPort, Duration delay) throws IOException {
    start(
        listener,
        () -> {
          while (true) {
            join(
                listener.accept(), new Socket(InetAddress.getLoopbackAddress(), targetPort), delay);
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  private static void join(Socket client, Socket server, Duration delay) throws IOException {
    client.setTcpNoDelay(true);
    server.setTcpNoDelay(true);
    var line = new ArrayBlockingQueue<Piece>(256);
    start(
        client,
        () -> {
          byte[] buffer = new byte[256 << 10];
          for (int count; (count = server.getInputStream().read(buffer)) > 0; ) {
            client.getOutputStream().write(buffer, 0, count);
          }
        });
    start(
        () -> line.add(new Piece(new byte[0], 0)),
        () -> {
          byte[] buffer = new byte[256 << 10];
          for (int count; (count = client.getInputStream().read(buffer)) > 0; ) {
            line.put(new Piece(Arrays.copyOf(buffer, count), System.nanoTime() + delay.toNanos()));
          }
        });
    start(
        server,
        () -> {
          for (Piece piece = line.take(); piece.bytes().length > 0; piece = line.take()) {
            LockSupport.parkNanos(piece.dueAt() - System.nanoTime());
            server.getOutputStream().write(piece.bytes());
          }
        });
  }

  private static void start(AutoCloseable afterwards, Copy copy) {
    Thread.ofPlatform()
        .daemon()
        .start(() -> {
          try (afterwards) {
            copy.run();
          } catch (Exception ended) {
            // Either side may hang up at any time; the other then sees the same.
          }
        });
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
