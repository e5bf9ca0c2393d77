package io.jfscsi.mount.cli;

import io.jfscsi.core.Errno;
import io.jfscsi.core.FsException;
import io.jfscsi.core.handover.Signal;
import io.jfscsi.core.linux.ChildProcess;
import io.jfscsi.core.linux.Libc;
import io.jfscsi.core.linux.UnixSocket;
import io.jfscsi.mount.process.Link;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs a mount in the background: the command starts itself again, and waits for that process's
 * report.
 */
final class Daemon {
  private static final String LOG_PROPERTY = "jfs.daemon.log";
  private static final int APPEND_OR_CREATE = 01 | 0100 | 02000;

  private Daemon() {}

  static boolean isThisProcess() {
    return System.getProperty(LOG_PROPERTY) != null;
  }

  /** Returns once the mount answers. */
  static void start(List<String> arguments, @Nullable Path givenLog)
      throws FsException, IOException {
    Path log =
        (givenLog != null
                ? givenLog
                : Libc.GETEUID.call() == 0
                    ? Path.of("/var/log/jfs.log")
                    : Path.of(
                        System.getenv().getOrDefault("HOME", System.getProperty("user.home")),
                        ".juicefs",
                        "jfs.log"))
            .toAbsolutePath();
    Files.createDirectories(Objects.requireNonNull(log.getParent()));
    Libc.CLOSE.call(open(log.toString(), APPEND_OR_CREATE));
    var command =
        new ArrayList<>(
            List.of(
                System.getProperty("jfs.launcher"),
                "jfs",
                "-D" + LOG_PROPERTY + "=" + log,
                Jfs.class.getName()));
    command.addAll(arguments);
    try (var link = new Link(ChildProcess.start(command, Map.of()).socket())) {
      Link.Received report = link.receive();
      if (report == null) {
        throw new FsException(Errno.EIO, "the client ended while it started; see " + log);
      }
      if (report.signal().type() == Signal.Type.FAILED) {
        throw report.signal().failure();
      }
    }
  }

  /** In the background process, lets go of the terminal. In any other, does nothing. */
  static void detach() throws IOException {
    if (!isThisProcess()) {
      return;
    }
    Libc.SETSID.call();
    int nothing = open("/dev/null", 0);
    int log = open(System.getProperty(LOG_PROPERTY), APPEND_OR_CREATE);
    Libc.DUP2.call(nothing, 0);
    Libc.DUP2.call(log, 1);
    Libc.DUP2.call(log, 2);
    Libc.FCNTL.call(ChildProcess.SOCKET, /* F_SETFD, FD_CLOEXEC */ 2, 1);
  }

  private static int open(String file, int flags) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      return Libc.OPEN.require(
          "cannot open " + file, arena.allocateFrom(file).address(), flags | Libc.O_CLOEXEC, 0600);
    }
  }

  /** The mount goes on even if whoever started it has stopped waiting. */
  static void report(Signal outcome) {
    if (isThisProcess()) {
      try (var parent = new Link(new UnixSocket(ChildProcess.SOCKET))) {
        parent.send(outcome);
      } catch (IOException e) {
        LoggerFactory.getLogger(Daemon.class)
            .debug("nobody waits for the mount: {}", e.getMessage());
      }
    }
  }
}
