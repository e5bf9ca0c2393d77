package io.jfscsi.csi.node.volume;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.UnixSocket;
import io.jfscsi.csi.node.host.SocketDirectories;
import io.jfscsi.csi.node.pod.Launch;
import io.jfscsi.csi.node.pod.PodTrouble;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One mount pod and the conversation with its client, as in docs/hand-over.md. */
final class Client {
  private static final Logger LOG = LoggerFactory.getLogger(Client.class);
  private static final int MAX_UNREAD = 4;
  private static final int MAX_CAUSE = 600;
  private static final Duration STATUS_LAG = Duration.ofSeconds(3);

  /** A message, with descriptors that are the receiver's to close. */
  record Answer(Signal.Type type, List<Integer> descriptors) {
    void closeDescriptors() {
      descriptors.forEach(descriptor -> Libc.CLOSE.call(descriptor));
    }
  }

  private record Received(Signal signal, UnixSocket.Message message) {}

  private final String podName;
  private final Path directory;
  private final Monitor monitor;
  private final NodeContext node;

  // All guarded by the monitor.
  private final Deque<Received> unread = new ArrayDeque<>();
  private @Nullable UnixSocket socket;
  private @Nullable String trouble;
  private boolean hungUp;
  private boolean leaving;
  private boolean dismissed;

  Client(String volume, String podName, Monitor monitor, NodeContext node) {
    this.podName = podName;
    this.monitor = monitor;
    this.node = node;
    directory = node.sockets().of(volume, podName);
    node.pods()
        .follow(
            podName,
            (pod, removed) ->
                monitor.change(() -> {
                  leaving |= removed || pod.isMarkedForDeletion();
                  trouble = PodTrouble.of(pod).orElse(trouble);
                }));
  }

  String podName() {
    return podName;
  }

  /** Creates the pod, and returns once its client is prepared to serve. */
  void start(Launch launch, Deadline deadline, BooleanSupplier pointless)
      throws FsException, IOException, InterruptedException {
    WatchKey watch = node.sockets().create(directory, monitor::announce);
    try {
      node.pods().create(launch.pod(podName, directory));
      monitor.await(
          () ->
              SocketDirectories.hasSocket(directory)
                  || trouble != null
                  || leaving
                  || pointless.getAsBoolean(),
          deadline);
    } finally {
      watch.cancel();
    }
    if (!connect()) {
      throw failure("has not started");
    }
    receive(deadline, pointless).closeDescriptors();
    send(Signal.prepare(launch.settings()));
    expect(Signal.Type.PREPARED, deadline, pointless);
  }

  /** Returns whether a client listens. If so, its greeting is the first answer. */
  boolean connect() {
    UnixSocket opened;
    try {
      opened = SocketDirectories.connect(directory);
    } catch (IOException e) {
      LOG.debug("No client listens in {}: {}", podName, e.getMessage());
      return false;
    }
    monitor.change(() -> socket = opened);
    Thread.ofPlatform().name("client-" + podName).daemon().start(() -> listen(opened));
    return true;
  }

  /** A client that is gone shows in the wait for its answer. */
  void send(Signal request, int... descriptors) {
    synchronized (monitor) {
      try {
        if (socket != null) {
          socket.send(request.encode(), descriptors);
        }
      } catch (IOException e) {
        LOG.debug("Could not reach {}: {}", podName, e.getMessage());
        hangUp();
      }
    }
  }

  Answer receive(Deadline deadline) throws FsException, InterruptedException {
    return receive(deadline, () -> false);
  }

  private Answer receive(Deadline deadline, BooleanSupplier pointless)
      throws FsException, InterruptedException {
    synchronized (monitor) {
      monitor.await(() -> !unread.isEmpty() || hungUp || pointless.getAsBoolean(), deadline);
      Received received = unread.poll();
      if (received == null) {
        if (hungUp) {
          monitor.await(() -> trouble != null || leaving, Deadline.after(STATUS_LAG));
        }
        throw failure(hungUp ? "has ended" : "does not answer");
      }
      if (received.signal().type() == Signal.Type.FAILED) {
        received.message().closeDescriptors();
        FsException failure = received.signal().failure();
        throw new FsException(
            failure.errno(), oneLine(failure.getMessage()) + advice(failure.errno()));
      }
      return new Answer(received.signal().type(), received.message().descriptors());
    }
  }

  void expect(Signal.Type type, Deadline deadline) throws FsException, InterruptedException {
    expect(type, deadline, () -> false);
  }

  void expect(Signal.Type type, Deadline deadline, BooleanSupplier pointless)
      throws FsException, InterruptedException {
    Answer answer = receive(deadline, pointless);
    answer.closeDescriptors();
    if (answer.type() != type) {
      throw failure("answered " + answer.type() + " in place of " + type);
    }
  }

  boolean isGone() {
    synchronized (monitor) {
      return hungUp || dismissed;
    }
  }

  /** Whether its pod is being deleted. It serves on until it is relieved. */
  boolean isLeaving() {
    synchronized (monitor) {
      return leaving;
    }
  }

  /** Deletes the pod. One that is in the way is killed, in case it still holds the device. */
  void dismiss(boolean inTheWay) {
    synchronized (monitor) {
      if (dismissed) {
        return;
      }
      dismissed = true;
      hangUp();
      unread.forEach(received -> received.message().closeDescriptors());
      unread.clear();
    }
    node.pods().delete(podName, inTheWay);
    SocketDirectories.remove(directory);
  }

  /** Only the listening thread closes the socket, so its number is never reused under a read. */
  private void hangUp() {
    if (socket != null) {
      Libc.SHUTDOWN.call(socket.descriptor(), /* SHUT_RDWR */ 2);
    }
  }

  private void listen(UnixSocket opened) {
    try {
      for (UnixSocket.Message message = opened.receive();
          message != null;
          message = opened.receive()) {
        deliver(message);
      }
    } catch (IOException e) {
      LOG.debug("Lost {}: {}", podName, e.getMessage());
    } finally {
      monitor.change(() -> {
        socket = null;
        hungUp = true;
        opened.close();
      });
    }
  }

  private void deliver(UnixSocket.Message message) throws IOException {
    synchronized (monitor) {
      try {
        if (dismissed || unread.size() == MAX_UNREAD) {
          throw new IOException("it says more than it was asked");
        }
        unread.add(new Received(Signal.decode(message.bytes()), message));
      } catch (IOException e) {
        message.closeDescriptors();
        throw e;
      }
      monitor.announce();
    }
  }

  private FsException failure(String symptom) {
    synchronized (monitor) {
      String namespace = node.planner().namespace();
      String cause =
          trouble != null
              ? oneLine(trouble)
              : leaving
                  ? "was deleted"
                  : "%s; see 'kubectl -n %s describe pod %s'"
                      .formatted(symptom, namespace, podName);
      return new FsException(Errno.EIO, "the mount pod " + podName + " " + cause);
    }
  }

  private static String advice(Errno errno) {
    return switch (errno) {
      case EACCES, EPERM -> "; correct the credentials in the volume's Secret";
      case EIO -> "; check that the server runs and that this node can reach it";
      case ENOENT, EEXIST -> "; check the Secret's metaurl, name and bucket";
      case EINVAL, ENOTSUP -> "; correct the volume's mountOptions or Secret";
      default -> "";
    };
  }

  private static String oneLine(@Nullable String text) {
    String line = String.valueOf(text).replaceAll("\\p{Cntrl}+", " ");
    return line.substring(0, Math.min(line.length(), MAX_CAUSE));
  }
}
