package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.UnixSocket;
import io.jfscsi.core.threads.Monitors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A mount pod's side of docs/hand-over.md. */
public final class HandOver {
  private static final Logger LOG = LoggerFactory.getLogger(HandOver.class);

  private final Supervisor supervisor;
  private final Object changes = new Object();

  public HandOver(Supervisor supervisor) {
    this.supervisor = supervisor;
  }

  /** Takes the node plugin's requests until the unmount. */
  public void run(Path socket) throws FsException, IOException {
    UnixSocket listener = UnixSocket.listen(socket);
    Runtime.getRuntime().addShutdownHook(new Thread(this::onSignal));
    Thread.ofPlatform().daemon().name("hand-over").start(() -> accept(listener));
    FsException failure = supervisor.ended().join();
    changed();
    if (failure != null) {
      throw failure;
    }
  }

  private void changed() {
    synchronized (changes) {
      changes.notifyAll();
    }
  }

  /** The pod may be deleted, but its applications still need their files. */
  private void onSignal() {
    synchronized (changes) {
      Monitors.await(changes, () -> !supervisor.isServing() || supervisor.ended().isDone());
    }
    Runtime.getRuntime().halt(supervisor.ended().getNow(null) == null ? 0 : 1);
  }

  /** A restarted plugin connects while a request of its predecessor may still be under way. */
  private void accept(UnixSocket listener) {
    try {
      while (true) {
        var link = new Link(listener.accept());
        Thread.ofPlatform().daemon().name("hand-over").start(() -> converse(link));
      }
    } catch (IOException e) {
      LOG.error("the node plugin can no longer reach this client: {}", e.getMessage());
    }
  }

  private void converse(Link link) {
    try (link) {
      link.send(
          Signal.of(supervisor.isServing() ? Signal.Type.SERVING : Signal.Type.IDLE),
          supervisor.held());
      for (Link.Received request = link.receive(); request != null; request = link.receive()) {
        try {
          link.send(Signal.of(obey(request, link)));
        } catch (FsException e) {
          LOG.warn("{}", e.getMessage());
          link.send(Link.failure(e));
        } finally {
          changed();
        }
      }
    } catch (IOException e) {
      LOG.debug("lost the node plugin: {}", e.getMessage());
    }
  }

  private Signal.Type obey(Link.Received request, Link link) throws FsException, IOException {
    Signal signal = request.signal();
    List<Integer> descriptors = request.descriptors();
    if (signal.type() == Signal.Type.SERVE && !descriptors.isEmpty() && !supervisor.isServing()) {
      boolean first = descriptors.size() == 1;
      supervisor.hold(
          descriptors.get(0), first ? SharedState.createDescriptor() : descriptors.get(1));
      if (first) {
        link.send(Signal.of(Signal.Type.HOLDING), supervisor.held());
      }
      supervisor.serve();
      LOG.info(first ? "serving a new mount" : "took over a live mount");
      return Signal.Type.SERVING;
    }
    descriptors.forEach(Libc.CLOSE::call);
    if (signal.type() == Signal.Type.PREPARE
        && signal.settings() instanceof ClientSettings settings) {
      supervisor.prepare(settings);
      return Signal.Type.PREPARED;
    } else if (signal.type() == Signal.Type.STOP) {
      supervisor.stop();
      return Signal.Type.IDLE;
    } else if (signal.type() == Signal.Type.DRAIN) {
      supervisor.drain();
      return Signal.Type.DRAINED;
    }
    throw new FsException(Errno.EINVAL, "the client cannot take " + signal.type() + " now");
  }
}
