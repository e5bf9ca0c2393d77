package io.jfscsi.core.meta.record;

import java.time.Instant;

/** A file time. Unlike {@link Instant}, it holds every value that utimensat(2) can set. */
public record Time(long seconds, int nanos) implements Comparable<Time> {
  public static final Time EPOCH = new Time(0, 0);

  public static Time of(Instant instant) {
    return new Time(instant.getEpochSecond(), instant.getNano());
  }

  /** From SQL, JuiceFS gives a time before 1970 with negative nanoseconds. */
  public static Time carrying(long seconds, long nanos) {
    return new Time(
        seconds + Math.floorDiv(nanos, 1_000_000_000), Math.floorMod(nanos, 1_000_000_000));
  }

  public static Time now() {
    return of(Instant.now());
  }

  /** The next time that can be told apart from this one. */
  public Time next() {
    return nanos < 999_999_999 ? new Time(seconds, nanos + 1) : new Time(seconds + 1, 0);
  }

  public double secondsSince(Time earlier) {
    return ((double) seconds - (double) earlier.seconds) + (nanos - earlier.nanos) / 1e9;
  }

  @Override
  public int compareTo(Time other) {
    int order = Long.compare(seconds, other.seconds);
    return order != 0 ? order : Integer.compare(nanos, other.nanos);
  }
}
