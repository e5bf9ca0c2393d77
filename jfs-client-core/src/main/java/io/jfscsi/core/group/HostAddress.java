package io.jfscsi.core.group;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Chooses where a member listens. */
final class HostAddress {
  private HostAddress() {}

  /**
   * The given address; else the first that other hosts may reach, IPv4 before IPv6; else loopback.
   */
  static InetAddress choose(String given) throws IOException {
    if (!given.isEmpty()) {
      InetAddress address = InetAddress.getByName(given);
      if (address.isAnyLocalAddress()) {
        throw new IOException("other members cannot connect to " + given);
      }
      return address;
    }
    List<InetAddress> addresses = new ArrayList<>();
    for (NetworkInterface card :
        NetworkInterface.networkInterfaces()
            .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
            .toList()) {
      if (card.isUp() && !card.isLoopback()) {
        card.inetAddresses()
            .filter(address -> !address.isLinkLocalAddress())
            .forEach(addresses::add);
      }
    }
    return addresses.stream()
        .min(Comparator.comparing(address -> !(address instanceof Inet4Address)))
        .orElse(InetAddress.getLoopbackAddress());
  }

  /** Without an IPv6 scope, which names an interface of this host only. */
  static String text(InetAddress address) {
    return address.getHostAddress().replaceFirst("%.*", "");
  }
}
