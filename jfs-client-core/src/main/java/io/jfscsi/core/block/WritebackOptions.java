package io.jfscsi.core.block;

import java.time.Duration;

/**
 * Whether a block counts as written once it is on the cache disk.
 *
 * @param thresholdBytes only smaller blocks are staged; 0 for all
 * @param delay how long a staged block waits for its upload
 * @param firstHour uploads start in this local hour
 * @param endHour and stop when this one begins; equal hours mean all day
 * @param maxWrites further concurrent blocks are uploaded directly; 0 for no limit
 */
public record WritebackOptions(
    boolean enabled,
    long thresholdBytes,
    Duration delay,
    int firstHour,
    int endHour,
    int maxWrites) {
  public static WritebackOptions off() {
    return new WritebackOptions(false, 0, Duration.ZERO, 0, 0, 0);
  }

  public static WritebackOptions delayedBy(Duration delay) {
    return new WritebackOptions(true, 0, delay, 0, 0, 0);
  }

  boolean uploadsIn(int hour) {
    return firstHour < endHour
        ? hour >= firstHour && hour < endHour
        : hour >= firstHour || hour < endHour;
  }
}
