package io.jfscsi.mount.process;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.state.SharedState;
import io.jfscsi.core.handover.ClientSettings;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.linux.ChildProcess;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.UnixSocket;
import io.jfscsi.core.log.Logs;
import io.jfscsi.core.options.ClientFlags;
import io.jfscsi.core.options.FuseFlags;
import io.jfscsi.mount.fuse.RequestLimits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The process that serves. Its supervisor speaks the hand-over messages to it, with two
 * differences: SERVE brings the settings if no PREPARE did, and STOP ends the session. It exits
 * with 0 only once the mount has ended.
 */
public final class Worker {
  /** The variable in the settings that holds the mount point to show. */
  static final String MOUNT_POINT = "JFS_MOUNT_POINT";

  private final Link link = new Link(new UnixSocket(ChildProcess.SOCKET));

  private final MemoryPlan memory;
  private @Nullable Preparation prepared;
  private @Nullable LiveMount mount;

  private Worker(MemoryPlan memory) {
    this.memory = memory;
  }

  /** The argument is the memory limit in bytes. */
  public static void main(String[] args) throws FsException, IOException {
    // A terminal's signals are for the supervisor.
    Libc.SETSID.call();
    if (!Libc.awaitReadable(ChildProcess.SOCKET, Duration.ZERO)) {
      // The parser's first run is slow, and the supervisor is not ready yet.
      ClientFlags.parse(List.of());
    }
    new Worker(new MemoryPlan(Long.parseLong(args[0]))).run();
  }

  private Preparation connect(ClientSettings settings, boolean patient) throws FsException {
    Logs.configure(settings.env());
    Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
      LoggerFactory.getLogger(Worker.class).error("the thread {} failed", thread.getName(), e);
      // Its work would stay undone for good, whereas a successor takes it up.
      if (e instanceof Error) {
        Runtime.getRuntime().halt(1);
      }
    });
    return Preparation.connect(settings, memory, patient);
  }

  private void run() {
    try {
      for (Link.Received request = link.receive(); request != null; request = link.receive()) {
        obey(request);
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(Worker.class).debug("lost the supervisor: {}", e.getMessage());
    }
    if (mount == null) {
      System.exit(1);
    } else {
      // Without a supervisor nothing survives a crash, but applications need not notice.
      mount.ended().join();
      finish(mount);
    }
  }

  private void obey(Link.Received request) throws IOException {
    try {
      switch (request.signal().type()) {
        case PREPARE -> prepare(Objects.requireNonNull(request.signal().settings()));
        case SERVE -> serve(request);
        case DRAIN -> {
          Objects.requireNonNull(mount).served().drain();
          link.send(Signal.of(Signal.Type.DRAINED));
        }
        default -> finish(Objects.requireNonNull(mount));
      }
    } catch (FsException | IOException | RuntimeException e) {
      LoggerFactory.getLogger(Worker.class).debug("{} failed", request.signal().type(), e);
      link.send(Link.failure(e));
    }
  }

  private void prepare(ClientSettings settings) throws FsException, IOException {
    prepared = connect(settings, false);
    if (prepared.flags().fuse().transport() == FuseFlags.Transport.LIBFUSE) {
      throw new FsException(
          Errno.ENOTSUP,
          "fuse=libfuse works only with 'jfs mount': libfuse cannot serve a mount that it did not make");
    }
    var named = new ClientSettings("", prepared.provide(), Map.of(), List.of(), Map.of(), 0);
    link.send(new Signal(Signal.VERSION, Signal.Type.PREPARED, named, null, null));
  }

  private void serve(Link.Received request) throws FsException, IOException {
    Preparation ready =
        prepared != null
            ? prepared
            : connect(Objects.requireNonNull(request.signal().settings()), true);
    var live =
        new LiveMount(
            ready,
            request.descriptors().get(0),
            SharedState.map(request.descriptors().get(1)),
            ready.settings().env().getOrDefault(MOUNT_POINT, ""),
            new RequestLimits(memory.slotsBytes()));
    mount = live;
    link.send(Signal.of(Signal.Type.SERVING));
    Thread.ofPlatform()
        .name("unmount")
        .start(() -> {
          live.served().startExtras();
          live.ended().join();
          finish(live);
        });
  }

  private synchronized void finish(LiveMount live) {
    try {
      live.close();
    } catch (FsException | RuntimeException e) {
      LoggerFactory.getLogger(Worker.class)
          .warn("the session is left to expire: {}", e.getMessage());
    }
    try {
      link.send(Signal.of(Signal.Type.IDLE));
    } catch (IOException e) {
      LoggerFactory.getLogger(Worker.class).debug("lost the supervisor: {}", e.getMessage());
    }
    System.exit(0);
  }
}
