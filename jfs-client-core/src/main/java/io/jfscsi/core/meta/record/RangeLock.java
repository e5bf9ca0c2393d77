package io.jfscsi.core.meta.record;

/** A POSIX lock on the bytes from {@code start} to {@code end}, both included. */
public record RangeLock(LockMode mode, int pid, long start, long end) {
  public boolean overlaps(RangeLock other) {
    return start <= other.end && other.start <= end;
  }
}
