package io.jfscsi.core.group;

import java.time.Duration;

/**
 * Membership of a cache group.
 *
 * @param name empty for no group
 * @param sharing false to read from the group and serve nothing
 * @param address where to listen and be reached; empty to choose one of this host's
 * @param port 0 for a free one
 * @param heartbeat how often members announce themselves and look for others
 * @param timeout how long a member may stay silent before the store is asked instead
 */
public record GroupOptions(
    String name, boolean sharing, String address, int port, Duration heartbeat, Duration timeout) {
  public static GroupOptions none() {
    return named("");
  }

  public static GroupOptions named(String name) {
    return new GroupOptions(name, true, "", 0, Duration.ofSeconds(3), Duration.ofSeconds(1));
  }
}
