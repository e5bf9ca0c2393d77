package io.jfscsi.core.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Locale;

/** A system call that failed. */
public final class SystemException extends IOException {
  private static final long serialVersionUID = 1;

  private final int errno;

  public SystemException(String doing, int errno) {
    super(doing + ": " + describe(errno));
    this.errno = errno;
  }

  public int errno() {
    return errno;
  }

  private static String describe(int errno) {
    Linker linker = Linker.nativeLinker();
    MethodHandle strerror =
        linker.downcallHandle(
            linker.defaultLookup().findOrThrow("strerror"),
            FunctionDescriptor.of(ADDRESS, JAVA_INT));
    try {
      return ((MemorySegment) strerror.invokeExact(errno))
          .reinterpret(256)
          .getString(0)
          .toLowerCase(Locale.ROOT);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }
}
