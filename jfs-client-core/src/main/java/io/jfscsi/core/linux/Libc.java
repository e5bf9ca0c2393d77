package io.jfscsi.core.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;

/**
 * Functions of the C library whose arguments are all integers or addresses. They share one
 * downcall, because each further one adds to the time to start.
 */
@SuppressWarnings("ImmutableEnumChecker") // A function's address never changes.
public enum Libc {
  ACCEPT4,
  BIND,
  CLOSE,
  CONNECT,
  FCNTL,
  GETEGID,
  GETEUID,
  IOCTL,
  KILL,
  LISTEN,
  MADVISE,
  MEMFD_CREATE,
  MOUNT,
  OPEN,
  POLL,
  POSIX_FADVISE,
  POSIX_SPAWN_FILE_ACTIONS_ADDDUP2,
  POSIX_SPAWN_FILE_ACTIONS_DESTROY,
  POSIX_SPAWN_FILE_ACTIONS_INIT,
  POSIX_SPAWNP,
  READ,
  RECVMSG,
  SENDMSG,
  SETSID,
  SHUTDOWN,
  SOCKET,
  SOCKETPAIR,
  STATVFS,
  UMOUNT2,
  WAITPID,
  WRITE,
  DUP2,
  SYSCALL,
  SCHED_YIELD;

  public static final int O_RDWR = 2;
  public static final int O_NONBLOCK = 04000;
  public static final int O_CLOEXEC = 02000000;
  public static final int EINTR = 4;
  private static final int POLLIN = 1;

  private static final MethodHandle DOWNCALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
              Linker.Option.captureCallState("errno"),
              Linker.Option.firstVariadicArg(1));
  private static final ThreadLocal<MemorySegment> ERRNO =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

  private final MemorySegment function =
      Linker.nativeLinker().defaultLookup().findOrThrow(name().toLowerCase(Locale.ROOT));

  /** Returns the result, which must fit an int, or minus the errno. */
  public int call(long... arguments) {
    long[] six = Arrays.copyOf(arguments, 6);
    MemorySegment errno = ERRNO.get();
    try {
      int result =
          (int)
              (long)
                  DOWNCALL.invokeExact(
                      function, errno, six[0], six[1], six[2], six[3], six[4], six[5]);
      return result == -1 ? -errno.get(JAVA_INT, 0) : result;
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  /** As {@link #call}, but repeats after a signal, and throws with what was being done. */
  public int require(String doing, long... arguments) throws SystemException {
    int result;
    do {
      result = call(arguments);
    } while (result == -EINTR);
    if (result < 0) {
      throw new SystemException(doing, -result);
    }
    return result;
  }

  /** Waits until a descriptor can be read or has hung up. Zero or less waits not at all. */
  public static boolean awaitReadable(int descriptor, Duration timeout) throws SystemException {
    return await(descriptor, POLLIN, timeout);
  }

  /** Waits until a descriptor has lost its other end, as a pipe does when its reader exits. */
  public static boolean awaitHangUp(int descriptor, Duration timeout) throws SystemException {
    return await(descriptor, 0, timeout);
  }

  private static boolean await(int descriptor, int events, Duration timeout)
      throws SystemException {
    try (Arena arena = Arena.ofConfined()) {
      return POLL.require(
              "cannot wait for a descriptor",
              arena.allocateFrom(JAVA_INT, descriptor, events).address(),
              1,
              Math.clamp(timeout.toMillis(), 0, Integer.MAX_VALUE))
          > 0;
    }
  }
}
