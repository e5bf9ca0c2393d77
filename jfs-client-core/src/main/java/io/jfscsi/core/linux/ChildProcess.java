package io.jfscsi.core.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A process that inherits one socket, which {@link ProcessBuilder} cannot arrange. */
public record ChildProcess(int pid, UnixSocket socket) {
  /** The child's descriptor of its end of the socket. */
  public static final int SOCKET = 3;

  public static ChildProcess start(List<String> command, Map<String, String> addedEnvironment)
      throws IOException {
    var environment = new HashMap<>(System.getenv());
    environment.putAll(addedEnvironment);
    List<UnixSocket> ends = UnixSocket.pair();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment pid = arena.allocate(JAVA_INT);
      long actions = arena.allocate(256, 8).address();
      Libc.POSIX_SPAWN_FILE_ACTIONS_INIT.call(actions);
      Libc.POSIX_SPAWN_FILE_ACTIONS_ADDDUP2.call(actions, ends.get(1).descriptor(), SOCKET);
      int errno =
          Libc.POSIX_SPAWNP.call(
              pid.address(),
              arena.allocateFrom(command.getFirst()).address(),
              actions,
              0,
              strings(arena, command),
              strings(arena, environment.entrySet().stream().map(Object::toString).toList()));
      Libc.POSIX_SPAWN_FILE_ACTIONS_DESTROY.call(actions);
      ends.get(1).release();
      if (errno != 0) {
        ends.get(0).close();
        throw new SystemException("cannot run " + command.getFirst(), errno);
      }
      return new ChildProcess(pid.get(JAVA_INT, 0), ends.get(0));
    }
  }

  private static long strings(Arena arena, List<String> texts) {
    MemorySegment array = arena.allocate(ADDRESS, texts.size() + 1L);
    for (int i = 0; i < texts.size(); i++) {
      array.setAtIndex(ADDRESS, i, arena.allocateFrom(texts.get(i)));
    }
    return array.address();
  }

  /**
   * Waits for the end, once. The result is the exit code, or 128 plus the signal, as in a shell.
   */
  public int await() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment word = arena.allocate(JAVA_INT);
      Libc.WAITPID.require("cannot wait for process " + pid, pid, word.address(), 0);
      int status = word.get(JAVA_INT, 0);
      return (status & 0x7F) == 0 ? status >> 8 & 0xFF : 128 + (status & 0x7F);
    }
  }

  public void kill() {
    Libc.KILL.call(pid, 9);
  }
}
